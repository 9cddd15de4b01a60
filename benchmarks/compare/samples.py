"""The sets that methods are compared on. A set with a half for tuning is reported on its other half."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, Literal

import econreason

Row = dict[str, Any]
Half = Literal["tuning", "held out"]
_DOMAINS = 72


def _lines(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def gsm8k(shared: Path, model: str) -> list[Row]:
    "Rows 200 to 399 of a model's traces. The rules were developed on the first 200."
    return list(json.loads((shared / f"data/traces/gsm8k-{model}.json").read_bytes())[200:400])


def short_gsm8k(shared: Path) -> list[Row]:
    "The first four of R1's held-out traces that have under 2,500 characters, for the slow methods."
    return [row for row in gsm8k(shared, "deepseek-r1") if 500 < len(row["deepseek-reasoner (question)"]) < 2500][:4]


def math(shared: Path) -> list[Row]:
    "R1's MATH traces."
    return list(json.loads((shared / "data/traces/math-deepseek-r1.json").read_bytes()))


def prmbench(shared: Path) -> list[Row]:
    "Solutions with inserted redundant steps, shuffled. Nothing is tuned on any of them."
    rows = [row for file in sorted(shared.glob("data/labels/prmbench/*.jsonl")) for row in _lines(file)]
    Random(0).shuffle(rows)
    return [
        {
            "problem": row["question"],
            "reasoning": row["modified_process"],
            "marks": [nth in row["error_steps"] for nth in range(1, len(row["modified_process"]) + 1)],
        }
        for row in rows
        if all(step.strip() for step in row["modified_process"])
    ]


def anchors(shared: Path, half: Half) -> list[Row]:
    "Thought Anchors, the shortest trace first. Both traces of a problem fall in the same half."
    folders = sorted(shared.glob("data/labels/thought-anchors/*/*/problem_*"))
    problems = sorted({folder.name for folder in folders})[half == "held out" :: 2]
    rows = []
    for folder in (folder for folder in folders if folder.name in problems):
        problem, solution, chunks = (
            json.loads((folder / f"{name}.json").read_bytes())
            for name in ("problem", "base_solution", "chunks_labeled")
        )
        rows.append(
            {
                "problem": problem["problem"],
                "reasoning": [chunk["chunk"] for chunk in chunks],
                "response": solution["solution"].partition("</think>")[2].strip(),
                "tags": [chunk["function_tags"][0] for chunk in chunks],
                "importance": [chunk["counterfactual_importance_kl"] for chunk in chunks],
            }
        )
    return sorted(rows, key=lambda row: len("".join(row["reasoning"])))


def _one_a_domain(rows: list[Row]) -> Iterator[Row]:
    Random(0).shuffle(rows)
    fit = (row for row in rows if 3 <= len(row["world"]["plan"]) <= 6 and len(json.dumps(row["messages"])) < 6000)
    yield from {row["domain"]: row for row in fit}.values()


def worlds(shared: Path, folder: Path, half: Half) -> list[Row]:
    "One short trajectory from each of AgentGen's first domains, with the planner's label on every thought."
    if not (file := folder / "worlds.jsonl").exists():
        domains = json.loads((shared / "data/planning/agentgen/sft_data.json").read_bytes())[:_DOMAINS]
        econreason.worlds_import(domains, folder / "library")
        econreason.worlds_tasks(folder / "library", tasks=2, progress=False)
        econreason.worlds_trajectories(folder / "library", file, mode="reasoning", progress=False)
    return list(_one_a_domain(_lines(file)))[half == "held out" :: 2]
