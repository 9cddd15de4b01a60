"""Public sample files, read with no flags. The expected figures come from the files' own descriptions."""

import json

import pytest

from econreason.errors import RowError
from econreason.formats.editing import rewrite
from econreason.formats.layout import Layout
from econreason.formats.parsing import parse
from econreason.formats.sources import open_source
from econreason.outcomes.checking import check
from econreason.registry import Registry
from econreason.runs.intake import trajectories
from econreason.settings import Settings

# Rows that are read; of those, rows with reasoning, with a gold answer, and marked as a success.
SAMPLES = {
    "formats/ai-agent-book/raw_trajectories_aime_kimi_k3.jsonl": (10, 10, 10, 10),
    "formats/ai-agent-book/raw_trajectories_zh.jsonl": (24, 24, 24, 24),
    "formats/ai-agent-book/sft_cot_distill_zh.jsonl": (24, 24, 0, 0),
    "formats/fireact/alpaca_format/hotpotqa.json": (25, 25, 0, 25),
    "formats/fireact/gpt_format/hotpotqa_multimethod.jsonl": (25, 25, 0, 22),
    "formats/gsm8k/test.jsonl": (300, 0, 300, 0),
    "formats/llama-factory/alpaca_en_demo.json": (5, 0, 0, 0),
    "formats/llama-factory/glaive_toolcall_en_demo.json": (4, 0, 0, 0),
    "formats/llama-factory/glaive_toolcall_zh_demo.json": (8, 0, 0, 0),
    "formats/llama-factory/reason_tool_use_demo_50.jsonl": (20, 20, 0, 0),
    "formats/mini-swe-agent/*.json": (2, 2, 0, 0),
    "formats/nemo-gym/newton_bench": (5, 5, 0, 3),
    "formats/nemo-gym/reasoning_gym": (5, 5, 0, 2),
    "formats/nemo-gym/workplace_assistant": (3, 0, 0, 2),
    "formats/one-shot-rlvr": (25, 0, 25, 0),
    "formats/openmanus-rl": (20, 20, 0, 0),
    "formats/r1-searcher": (30, 30, 30, 18),
    "formats/reasoning-from-scratch": (10, 10, 10, 0),
    "formats/swe-agent": (2, 2, 0, 0),
    "formats/tau-bench": (21, 8, 0, 5),
    "formats/vercel-ai": (6, 6, 0, 0),
    "formats/webdancer": (10, 10, 10, 0),
    "planning/planbench/deepseek-r1-blocksworld_3.json": (100, 100, 0, 99),
    "traces/gsm8k-deepseek-r1.json": (399, 399, 399, 0),
    "traces/gsm8k-qwq.json": (400, 400, 400, 0),
    "traces/gsm8k-r1-distill-32b.json": (400, 400, 400, 0),
    "traces/gsm8k-s1.json": (40, 40, 40, 0),
    "traces/math-deepseek-r1.json": (52, 52, 52, 0),
    "traces/math-limo.json": (6, 6, 6, 0),
    "traces/unanswerable-deepseek-r1.json": (20, 20, 0, 0),
}


def read(source):
    layout, rows = open_source(source, Settings())
    return [found for found, reason in trajectories(rows, layout, Registry()) if not reason]


def outward(trajectory):
    return [(step.kind, step.text) for step in trajectory.steps if step.kind != "thought"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_read_as_described_and_cut_in_place(data, name):
    found = read(data / name)
    counts = [
        sum(bool(t.thoughts) for t in found),
        sum(t.gold is not None for t in found),
        sum(t.success is True for t in found),
    ]
    assert (len(found), *counts) == SAMPLES[name]
    assert not any(check(t)[0] is False for t in found if t.success)
    for trajectory in found[:30]:
        steps = trajectory.steps
        assert rewrite(trajectory, set()) == trajectory.source
        removed = {
            i for i in trajectory.thoughts if i + 1 in trajectory.thoughts and steps[i].turn == steps[i + 1].turn
        }
        again = parse(rewrite(trajectory, removed), 0, Layout(), Registry())
        assert outward(again) == outward(trajectory) and again.problem == trajectory.problem
        assert [again.steps[i].text.strip() for i in again.thoughts] == [
            steps[i].text.strip() for i in trajectory.thoughts if i not in removed
        ]


def test_every_copy_of_an_agents_thought_is_cut(data):
    (trajectory,) = read(data / "formats/swe-agent/pydicom__pydicom-1458.traj")
    sentence = json.dumps(trajectory.steps[0].text.strip())[1:-1]
    assert json.dumps(trajectory.source).count(sentence) == 4
    assert sentence not in json.dumps(rewrite(trajectory, {0}))


def test_a_registry_is_no_trace(data):
    with pytest.raises(RowError, match="--trace"):
        parse(json.loads((data / "formats/llama-factory/dataset_info.json").read_bytes()), 0, Layout(), Registry())
