"""Check that a run changed nothing but thoughts, by reading its output again.

python benchmarks/unchanged.py RUN...
"""

import sys
from pathlib import Path
from typing import Any

import econreason
from econreason.records import PASSED
from econreason.runs.outputs import Run


def outward(line: dict[str, Any]) -> list[Any]:
    return [line["problem"], *((step["kind"], step["text"]) for step in line["steps"] if step["kind"] != "thought")]


def main() -> None:
    for run in map(Run, map(Path, sys.argv[1:])):
        before = [outward(line) for line in run.lines() if line["status"] in PASSED]
        after = [outward(line) for line in econreason.inspect(run.rows())]
        same = sum(old == new for old, new in zip(before, after, strict=True))
        print(
            f"{run.folder.name}: problem, actions, observations and responses unchanged in {same} of {len(before)} rows"
        )


if __name__ == "__main__":
    main()
