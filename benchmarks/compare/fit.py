"""Fits the weights in `diagnosis.signs` on the tuning halves, and prints them.

python benchmarks/compare/fit.py SHARED [OUT]
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from bench import CHAIN, Bench
from samples import Row, anchors, worlds
from sklearn.linear_model import LogisticRegression

from econreason.diagnosis.news import News
from econreason.diagnosis.signs import signs
from econreason.models.context import Context
from econreason.outcomes.support import Support
from econreason.settings import Settings

# Whether a tag or a label is idle, and what a step with it weighs. Checks are rare, and the bundled solutions few.
TAGS = {"active_computation": (False, 1), "self_checking": (True, 3)} | dict.fromkeys(
    ("plan_generation", "problem_setup", "result_consolidation", "uncertainty_management"), (True, 1)
)
BUNDLED = {"causal": (False, 10), "confirmatory": (True, 10)}
PLANNED = {"causal": (False, 1)} | dict.fromkeys(("confirmatory", "exploratory", "decompositional"), (True, 1))


def fitted(bench: Bench, *sets: tuple[Sequence[Row], str, dict[str, tuple[bool, int]]]) -> dict[str, float]:
    inputs, targets = [], []
    for rows, field, meaning in sets:
        for row, trace in zip(rows, bench.trajectories(rows), strict=True):
            news = News(Support(trace), Context(Settings(**bench.options(CHAIN))))
            for step, item in zip(trace.thoughts, row[field], strict=True):
                if (label := item if isinstance(item, str) else item["label"]) in meaning:
                    inputs.append(signs(news, step))
                    targets.append(meaning[label])
    model = LogisticRegression(C=0.3, fit_intercept=False).fit(
        [list(each.values()) for each in inputs], *zip(*targets, strict=True)
    )
    return {name: round(float(weight), 1) for name, weight in zip(inputs[0], model.coef_[0], strict=True)}


def main(shared: str, out: str = "benchmarks/out/compare") -> None:
    bench, bundled = Bench(Path(shared), Path(out)), Path(__file__).parents[2] / "examples" / "labelled.jsonl"
    solutions = [json.loads(line) for line in bundled.read_bytes().splitlines()]
    print("REASONING =", fitted(bench, (anchors(bench.shared, "tuning"), "tags", TAGS), (solutions, "labels", BUNDLED)))
    print("ACTING =", fitted(bench, (worlds(bench.shared, bench.out, "tuning"), "labels", PLANNED)))


if __name__ == "__main__":
    main(*sys.argv[1:])
