"""Tables and plots from the seeds that `lab.py` has finished."""

import argparse
import json
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from econreason.report.rounds import interval, rounds_figure

Seeds = Sequence[dict[str, Any]]


def share(values: Sequence[float], tasks: int) -> str:
    "Pooled over seeds, with Wilson's interval."
    low, high = interval(round(sum(values) * tasks), len(values) * tasks)
    return f"{fmean(values):.1%} ({100 * low:.1f}–{100 * high:.1f})"


def tables(seeds: Seeds) -> None:
    print("| Model | Accuracy | By seed | Tokens | Larger tasks | After a wrong step | Redundant after a trap |")
    for name in seeds[0]["models"]:
        own = [seed["models"][name] for seed in seeds]
        right, larger, recovered = ([each[key] for each in own] for key in ("accuracy", "larger", "recovery"))
        cells = [
            share(right, 1000),
            ", ".join(f"{100 * each:.1f}" for each in right),
            f"{fmean(each['tokens'] for each in own):.1f}",
        ]
        cells += [share(larger, 500), share(recovered, 1000), share([each["trap"]["redundant"] for each in own], 1000)]
        print(f"| {name} | {' | '.join(cells)} |")
    raw, curated = (fmean(seed["models"][name]["accuracy"] for seed in seeds) for name in ("raw", "curated"))
    half = 1.96 * math.sqrt((raw * (1 - raw) + curated * (1 - curated)) / (1000 * len(seeds)))
    print(f"curated - raw: {100 * (curated - raw):+.2f} ± {100 * half:.2f} points")
    for name, each in seeds[0]["models"].items():
        data = {
            key: round(fmean(seed["models"][name][key] for seed in seeds), 3)
            for key in ("data_tokens", "latent_rows")
            if key in each
        }
        print(
            name,
            data,
            "accuracy after a trap",
            round(fmean(seed["models"][name]["trap"]["accuracy"] for seed in seeds), 3),
        )
        for kind in (kind for kind in ("stops", "exits") if kind in each):
            print(
                f"  {kind}:",
                ", ".join(f"{accuracy:.1%} at {tokens:.1f}" for tokens, accuracy in points(seeds, name, kind)),
            )
    for rounds in zip(*(seed["rounds"] for seed in seeds), strict=True):
        keys = ("round", "threshold", "economy_data", "economy_model", "tokens", "kept")
        print(
            {key: round(fmean(each[key] for each in rounds), 3) for key in keys},
            share([each["accuracy"] for each in rounds], 1000),
        )


def points(seeds: Seeds, name: str, kind: str) -> list[tuple[float, float]]:
    across = zip(*(seed["models"][name][kind] for seed in seeds), strict=True)
    return [(fmean(each["tokens"] for each in same), fmean(each["accuracy"] for each in same)) for same in across]


def figure(seeds: Seeds) -> Figure:
    drawn = Figure(figsize=(11, 4.2), layout="constrained")
    curves, budgets = drawn.subplots(1, 2)
    for nth, name in enumerate(name for name, each in seeds[0]["models"].items() if "curve" in each):
        for seed in seeds:
            curve = seed["models"][name]["curve"]
            curves.plot(
                list(map(int, curve)),
                list(curve.values()),
                color=f"C{nth}",
                linewidth=1.2,
                label=name if seed is seeds[0] else None,
            )
    for name, kind, label, style in (
        ("raw", "stops", "raw, forced stop", "C0o-"),
        ("raw", "exits", "raw, early exit", "C0s--"),
        ("GRPO, length penalty", "stops", "GRPO, length penalty", "C6^-"),
        ("GRPO, economy reward", "stops", "GRPO, economy reward", "C7v-"),
        ("curated", "stops", "curated", "C1o-"),
    ):
        budgets.plot(*zip(*points(seeds, name, kind), strict=True), style, label=label, markersize=4)
    curves.set(xlabel="training steps (a line for each seed)", ylabel="accuracy", ylim=(0, 1.03))
    budgets.set(
        xlabel="mean reasoning tokens, as the budget or the confidence varies", ylabel="accuracy", ylim=(0, 1.03)
    )
    for axes in (curves, budgets):
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, ncols=3, loc="lower left", bbox_to_anchor=(0, 1), fontsize=9)
    return drawn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lab", type=Path, help="the folder that lab.py wrote")
    parser.add_argument("images", type=Path)
    given = parser.parse_args()
    seeds = [json.loads(path.read_text()) for path in sorted(given.lab.glob("seed-*/results.json"))]
    tables(seeds)
    given.images.mkdir(exist_ok=True)
    figure(seeds).savefig(given.images / "lab-arms.png", dpi=100)
    rounds_figure(seeds[0]["rounds"]).savefig(given.images / "lab-rounds.png", dpi=100)


if __name__ == "__main__":
    main()
