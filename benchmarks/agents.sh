#!/usr/bin/env bash
# The planner, chance and a small model on a suite: benchmarks/agents.sh SUITE
set -euo pipefail
for agent in planner random HuggingFaceTB/SmolLM2-135M-Instruct; do
    econreason worlds evaluate --suite "$1" --agent "$agent" --out "benchmarks/out/played-${agent##*/}" \
        --set temperature=0 --set max_new_tokens=24
done
