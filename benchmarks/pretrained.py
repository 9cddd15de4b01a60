"""A pretrained model untuned, and fine-tuned on raw and on curated data: real traces, and world trajectories.

The defaults are what one core does in under an hour. `--full` takes all the data and whole suites, for GPUs.
"""

import argparse
import json
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import econreason
from econreason.evolution.sampling import attempts
from econreason.formats.sources import open_source, source_rows
from econreason.registry import Registry
from econreason.report.rounds import interval
from econreason.runs.intake import trajectories
from econreason.settings import Settings


def train(given: argparse.Namespace, rows: list[Any], start: str, name: str) -> str:
    small = {"num_train_epochs": 1, "learning_rate": 3e-4, "lr_scheduler_type": "constant", "save_strategy": "no"}
    options = {"per_device_train_batch_size": 1, "disable_tqdm": True} | (
        {"gradient_accumulation_steps": 8} if given.full else small
    )
    econreason.train(rows, start, given.out / name, trainer=options, lora=given.lora, workers=given.workers)
    return str(given.out / name)


def both(given: argparse.Namespace, rows: list[Any], name: str, **settings: Any) -> dict[str, list[Any]]:
    "The rows that pass curation, before and after."
    run = econreason.curate(
        rows, given.out / name, reader=given.model, workers=given.workers, progress=False, **settings
    )
    print(name, run.summary["rows"], run.summary["tokens"], flush=True)
    passed = [line["row"] for line in run.lines() if line["status"] in ("kept", "compressed")]
    return {"raw": [rows[n] for n in passed], "curated": list(run.rows())}


def traces(given: argparse.Namespace) -> None:
    "Trains on the file's first half, and measures on problems from its second."
    layout, rows = open_source(given.file, Settings())
    found = [each for each, reason in trajectories(rows, layout, Registry()) if not reason]
    first, second = found[: len(found) // 2], found[len(found) // 2 :]
    if not given.full:
        first, second = [each for each in first if sum(len(step.text) for step in each.steps) < 2600][:24], second[:24]
    arms = both(given, [each.source for each in first], "traces")
    models = {"untuned": given.model} | {
        arm: train(given, data, given.model, f"traces-{arm}") for arm, data in arms.items()
    }
    for name, model in models.items():
        tried = attempts(model, second, Settings(max_new_tokens=8192 if given.full else 640, batch=24))
        (given.out / f"traces-{name}.jsonl").write_text("".join(json.dumps(each.row) + "\n" for each in tried))
        right, finished = sum(each.right for each in tried), sum(each.finished for each in tried)
        shares = f"finished {finished} {interval(finished, len(tried))}, right {right} {interval(right, len(tried))}"
        print(
            f"{name}: of {len(tried)}, {shares}; {fmean(each.tokens for each in tried):.0f} reasoning tokens",
            flush=True,
        )


def worlds(given: argparse.Namespace) -> None:
    "There is a checkpoint halfway and one at the end. The better one on the PDDL suites goes on to BabyAI."
    rows = list(source_rows(given.file))
    Random(0).shuffle(rows)
    if not given.full:
        rows = [row for row in rows if len(row["world"]["plan"]) >= 3 and len(str(row["messages"])) < 3500][:14]
    small: dict[str, Any] = {} if given.full else {"limit": 1, "turns": 8, "max_new_tokens": 80}

    def score(model: str, suite: str, name: str) -> tuple[float, ...]:
        found = econreason.worlds_evaluate(
            suite, model, given.out / f"played-{name}", temperature=0, progress=False, **small
        )
        print(
            name,
            {key: found[key] for key in ("episodes", "success", "progress", "grounding", "reasoning_tokens")},
            flush=True,
        )
        return found["success"], found["progress"], found["grounding"]

    babyai = "babyai" if given.full else "babyai:GoToObj,babyai:GoToLocal,babyai:PickupLoc"
    for suite, name in (("pddl", "pddl"), (babyai, "babyai")):
        score(given.model, suite, f"untuned-{name}")
    for arm, data in both(given, rows, "worlds", outcome="replay").items():
        half = train(given, data[: len(data) // 2], given.model, f"{arm}-half")
        checkpoints = [half, train(given, data[len(data) // 2 :], half, f"{arm}-end")]
        best = max(checkpoints, key=lambda model: score(model, "pddl", f"{Path(model).name}-pddl"))
        score(best, babyai, f"{Path(best).name}-babyai")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["traces", "worlds"])
    parser.add_argument("file", type=Path, help="traces with gold answers, or trajectories with reasoning")
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--lora", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    (traces if given.kind == "traces" else worlds)(given)


if __name__ == "__main__":
    main()
