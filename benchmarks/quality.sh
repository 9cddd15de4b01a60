#!/usr/bin/env bash
# Curate the public samples with default settings, and judge the GSM8K ones.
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

for model in deepseek-r1 qwq r1-distill-32b; do
    curate "$model" "traces/gsm8k-$model.json" --limit 200
    python "$samples/tools/judge_gsm8k.py" "$samples/data/traces/gsm8k-$model.json" "$out/$model/curated.jsonl" --limit 200
done
curate math traces/math-deepseek-r1.json
curate chinese formats/ai-agent-book/raw_trajectories_zh.jsonl
curate webdancer formats/webdancer
curate swe-agent formats/swe-agent
curate planbench planning/planbench/deepseek-r1-blocksworld_3.json --limit 12
# Most episodes in these two are marked as failures, and would be left out before they were cut.
curate r1-searcher formats/r1-searcher --success none --gold none
curate tau-bench formats/tau-bench --success none
