#!/usr/bin/env bash
# Curate public samples of many kinds with default settings.
#   benchmarks/quality.sh SAMPLES [OPTIONS FOR CURATE...]
# SAMPLES holds data/ and tools/judge_gsm8k.py. Runs go to $OUT and resume.
set -euo pipefail
samples=$1; shift
options=("$@")
out=${OUT:-benchmarks/out}

curate() {
    echo "== $1"
    econreason curate "$samples/data/$2" --out "$out/$1" "${@:3}" "${options[@]}"
}

short=traces/gsm8k-r1-distill-32b.json
curate r1-distill-32b "$short" --limit 50
python "$samples/tools/judge_gsm8k.py" "$samples/data/$short" "$out/r1-distill-32b/curated.jsonl" --limit 50
curate math traces/math-deepseek-r1.json --limit 12
curate chinese formats/ai-agent-book/raw_trajectories_zh.jsonl
curate webdancer formats/webdancer
curate swe-agent formats/swe-agent
curate planbench planning/planbench/deepseek-r1-blocksworld_3.json --limit 4
# Most episodes in these two are marked as failures, and would be left out before they were cut.
curate r1-searcher formats/r1-searcher --success none --gold none
curate tau-bench formats/tau-bench --success none
