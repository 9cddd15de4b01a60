"""Precision and recall of detectors against the labels of `worlds trajectories --mode reasoning`.

A thought counts as found when the verified diagnosis calls it anything but causal.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import econreason

KINDS = ("exploratory", "confirmatory", "decompositional")


def pairs(row: dict[str, Any], line: dict[str, Any]) -> list[tuple[str, str, float]]:
    "Each thought's true label, its diagnosed one and its redundancy."
    thoughts = [step for step in line["steps"] if step["kind"] == "thought"]
    if [step["text"].strip() for step in thoughts] != [each["text"] for each in row["labels"]]:
        raise ValueError(f"{row['id']} was not split as it was written")
    return [
        (truth["label"], "causal" if line["detail"] else step["label"], step["redundancy"])
        for truth, step in zip(row["labels"], thoughts, strict=True)
    ]


def ratio(part: int, whole: int) -> str:
    return f"{part / whole:.2f}" if whole else "-"


def scores(found: list[tuple[str, str, float]]) -> list[str]:
    counts = Counter((truth, label) for truth, label, _ in found)

    def count(truths: tuple[str, ...], labels: tuple[str, ...]) -> int:
        return sum(counts[truth, label] for truth in truths for label in labels)

    every = ("causal", *KINDS)
    cells = [f"{ratio(count(KINDS, KINDS), count(every, KINDS))} / {ratio(count(KINDS, KINDS), count(KINDS, every))}"]
    for kind in ((kind,) for kind in KINDS):
        named = f"{ratio(count(kind, kind), count(every, kind))} / {ratio(count(kind, kind), count(kind, every))}"
        cells.append(f"{named} ({ratio(count(kind, KINDS), count(kind, every))})")
    needed, spare = ([score for truth, _, score in found if (truth == "causal") == causal] for causal in (True, False))
    area = sum((a > b) + (a == b) / 2 for a in spare for b in needed) / (len(spare) * len(needed))
    return [*cells, f"{area:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="trajectories with reasoning")
    parser.add_argument("out", type=Path)
    parser.add_argument("--detectors", default="chain,attention,group,ablation")
    parser.add_argument("--rows", type=int, default=20, help="how many to draw: one a domain, with every kind")
    parser.add_argument("--most-actions", type=int, default=6)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plugin", action="append", default=[])
    given = parser.parse_args()
    rows = [json.loads(line) for line in given.file.read_bytes().splitlines()]
    rows = [row for row in rows if {each["label"] for each in row["labels"]} >= set(KINDS)]
    Random(given.seed).shuffle(rows)
    rows = list({row["domain"]: row for row in rows if 3 <= len(row["world"]["plan"]) <= given.most_actions}.values())
    rows = rows[: given.rows]
    print(len(rows), "rows:", dict(Counter(each["label"] for row in rows for each in row["labels"])))
    print("| Detector | any redundancy |", " | ".join(KINDS), "| ROC AUC |")
    for name in given.detectors.split(","):
        options: dict[str, Any] = {"detector": name, "cache": given.out / "passes", "plugins": given.plugin}
        run = econreason.diagnose(rows, given.out / name, progress=False, **options)
        found = [pair for row, line in zip(rows, run.lines(), strict=True) for pair in pairs(row, line)]
        print(f"| `{name}` | {' | '.join(scores(found))} |", flush=True)


if __name__ == "__main__":
    main()
