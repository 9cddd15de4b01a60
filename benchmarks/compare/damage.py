"""Damage to GSM8K derivations, by the model-free judge."""

import runpy
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from bench import CHAIN, Bench, Method, cut_row, least_redundant, table
from matplotlib.figure import Figure
from peers import lingua
from samples import Row, gsm8k, short_gsm8k

from econreason import Trajectory

MODELS, PLOTTED = {"deepseek-r1": "DeepSeek-R1", "qwq": "QwQ"}, 30
THRESHOLDS, SHARES = (0.4, 0.65, 0.9, 1.0), (0.1, 0.2, 0.3, 0.45, 0.6)
FIGURES = ("yield", "length", "whole", "orphans", "dangling")


def _sizes(trace: Trajectory) -> list[int]:
    return [len(trace.steps[i].text) for i in trace.thoughts]


def by_words(text: str, words: Sequence[Sequence[Any]], room: float) -> str:
    "The words that the lowest rates keep, as they stood, up to a length."
    pieces = [text[start:end] + " " * text[end : end + 1].isspace() for start, end, _ in words]
    # Words of the same rate are taken evenly from the whole text.
    order = [rate + nth * 0.618 % 1 / 100 for nth, (*_, rate) in enumerate(words)]
    kept = least_redundant(order, list(map(len, pieces)), room)
    return "".join(piece if nth in kept else " " * piece.endswith(" ") for nth, piece in enumerate(pieces))


def _cut(bench: Bench, method: Method, trace: Trajectory, room: float) -> Row:
    if method.cuts == "words":
        text = "".join(trace.steps[i].text for i in trace.thoughts)
        short = by_words(text, bench.stored(("words", text), lambda: lingua().words(text)), room)
        return {
            "question": trace.source["question"],
            "text": f"{' '.join(short.split())}</think>{trace.steps[-1].text}",
        }
    (scores,) = bench.scores(method, [trace])
    return cut_row(method, trace, scores, room)


def _shortened(bench: Bench, method: Method, rows: Sequence[Row], name: str, dial: float | None = None) -> list[Row]:
    "`dial` is a threshold or a share. Without one, a peer keeps as much of each trace as `chain` does."
    if method.cuts == "curate":
        return list(bench.curate(method, rows, f"{name}-{dial}", threshold=dial).rows())
    cut = []
    for trace, line in zip(bench.trajectories(rows), bench.curate(CHAIN, rows, f"{name}-None").lines(), strict=True):
        if room := sum(len(step["text"]) for step in line["steps"] if step["kind"] == "thought" and step["kept"]):
            cut.append(_cut(bench, method, trace, dial * sum(_sizes(trace)) if dial else room))
    return cut


@cache
def _judge(path: str) -> Any:
    return runpy.run_path(path)["judge"]


def _judged(bench: Bench, method: Method, sets: dict[str, list[Row]], dial: float | None = None) -> dict[str, float]:
    "Over several sets, which may share their questions."
    originals, cut = [], []
    for name, rows in sets.items():
        # The judge finds a row by its question, and reads the numbers in it.
        mark = "\n" * list(sets).index(name)
        originals += [row | {"question": row["question"] + mark} for row in rows]
        cut += [row | {"question": row["question"] + mark} for row in _shortened(bench, method, rows, name, dial)]
    return dict(_judge(str(bench.shared / "tools/judge_gsm8k.py"))(originals, cut))


def _table(bench: Bench, title: str, methods: Sequence[Method], sets: dict[str, list[Row]]) -> str:
    found = {method.title: _judged(bench, method, sets) for method in methods}
    return table(title, FIGURES, ([name, *(each[figure] for figure in FIGURES)] for name, each in found.items()))


def _plot(bench: Bench, methods: Sequence[Method], sets: dict[str, list[Row]]) -> None:
    figure = Figure(figsize=(10, 3.7), layout="constrained")
    panels = dict(zip(("not whole", "orphans", "dangling"), figure.subplots(1, 3, sharey=True), strict=True))
    for method in methods:
        dials = {"curate": THRESHOLDS, "rule": (None,)}.get(method.cuts, SHARES)
        points = [_judged(bench, method, sets, dial) for dial in dials]
        style: dict[str, Any] = {"marker": "D", "linestyle": ""} if method.cuts == "rule" else {"marker": "."}
        style |= {"color": "black", "marker": "o", "linewidth": 2, "zorder": 3} if method is CHAIN else {}
        for name, axes in panels.items():
            damage = [each[name] if name in each else 1 - each["whole"] for each in points]
            axes.plot([each["length"] for each in points], damage, label=method.title, **style)
            axes.set(title=name, xlabel="share of the reasoning kept", xlim=(0, 0.65))
            axes.spines[["top", "right"]].set_visible(False)
    panels["not whole"].set(ylabel="share of traces", ylim=(-0.03, None))
    figure.legend(*panels["orphans"].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(bench.out / "damage.png", dpi=120)


def damage(bench: Bench) -> Iterator[str]:
    "Tables, from the largest set to the smallest, and `damage.png`."
    quick = [method for method in bench.methods if not method.slow]
    for model, title in MODELS.items():
        methods = [method for method in quick if method.cuts != "words"]
        yield _table(bench, f"{title}, rows 200 to 399", methods, {model: gsm8k(bench.shared, model)})
    some = {f"{model}-first": gsm8k(bench.shared, model)[:PLOTTED] for model in MODELS}
    yield _table(bench, f"The first {PLOTTED} of each", quick, some)
    _plot(bench, quick, some)
    few = short_gsm8k(bench.shared)
    yield _table(bench, f"{len(few)} short R1 traces", bench.methods, {"short": few})
