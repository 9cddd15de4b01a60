"""How well each method's scores rank single steps, against three kinds of label."""

from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import mean

import numpy as np
from bench import CHAIN, Bench, Method, least_redundant, table
from samples import Row, anchors, prmbench, worlds
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from econreason.runs.scoring import auc

FEW_WORLDS, FEW_ANCHORS, FEW_PRMBENCH, PRMBENCH = 4, 2, 6, 100
Scores = Sequence[Sequence[float]]
Marks = Sequence[Sequence[bool | None]]


def _auc(scores: Scores, marks: Marks) -> float | str:
    "Over the thoughts of all traces together. None marks a thought that does not count."
    pairs = [pair for pair in zip(chain(*scores), chain(*marks), strict=True) if pair[1] is not None]
    area = auc([score for score, mark in pairs if mark], [score for score, mark in pairs if not mark])
    return "-" if area is None else area


def _tables(bench: Bench, name: str, rows: list[Row], few: int) -> Iterator[tuple[str, list[Row], dict[str, Scores]]]:
    for part, methods in ((rows, [each for each in bench.methods if not each.slow]), (rows[:few], bench.methods)):
        traces = bench.trajectories(part)
        title = f"{name}: {len(part)} traces, {sum(len(trace.thoughts) for trace in traces):,} steps"
        yield title, part, {method.title: bench.scores(method, traces) for method in methods}


def _on_worlds(bench: Bench) -> Iterator[str]:
    for title, rows, found in _tables(bench, "Worlds", worlds(bench.shared, bench.out, "held out"), FEW_WORLDS):
        marks = [[each["label"] != "causal" for each in row["labels"]] for row in rows]
        sizes = [[len(each["text"]) for each in row["labels"]] for row in rows]
        ours = bench.scores(CHAIN, bench.trajectories(rows))
        lines = []
        for name, scores in found.items():
            cut = []  # Each method cuts as many characters of each trace as `chain` does.
            for own, size, mark, chains in zip(scores, sizes, marks, ours, strict=True):
                kept = least_redundant(own, size, sum(n for n, score in zip(size, chains, strict=True) if score < 0.5))
                cut += [each for nth, each in enumerate(mark) if nth not in kept]
            lines.append([name, _auc(scores, marks), sum(cut) / len(cut), sum(cut) / sum(chain(*marks))])
        yield table(title, ["AUC", "precision", "recall"], lines)


def _on_anchors(bench: Bench) -> Iterator[str]:
    idle = {"plan_generation": True, "result_consolidation": True, "active_computation": False}
    for title, rows, found in _tables(bench, "Thought Anchors", anchors(bench.shared, "held out"), FEW_ANCHORS):
        checks = [
            [{"self_checking": True, "active_computation": False}.get(tag) for tag in row["tags"]] for row in rows
        ]
        among_kept = [
            [idle.get(tag) if score < 0.5 else None for tag, score in zip(row["tags"], ours, strict=True)]
            for row, ours in zip(rows, bench.scores(CHAIN, bench.trajectories(rows)), strict=True)
        ]
        lines = []
        for name, scores in found.items():
            varied = [(own, row["importance"]) for own, row in zip(scores, rows, strict=True) if len(set(own)) > 1]
            agreement = mean(-float(spearmanr(*pair).statistic) for pair in varied) if varied else "-"
            lines.append([name, _auc(scores, checks), _auc(scores, among_kept), agreement])
        yield table(title, ["checking against computation", "announcing or restating, among kept", "importance"], lines)


def _shape(steps: Sequence[str], nth: int) -> list[float]:
    "A step's position and length, in a few forms."
    place, length = nth / len(steps), len(steps[nth])
    return [place, place**2, *np.log([nth + 1, length, length / mean(map(len, steps))])]


def _on_prmbench(bench: Bench) -> Iterator[str]:
    everything = prmbench(bench.shared)
    shapes = [_shape(row["reasoning"], nth) for row in everything for nth in range(len(row["reasoning"]))]
    marks = [mark for row in everything for mark in row["marks"]]
    fitted = cross_val_predict(LogisticRegression(), shapes, marks, method="predict_proba")[:, 1].tolist()
    for title, rows, found in _tables(bench, "PRMBench", everything[:PRMBENCH], FEW_PRMBENCH):
        own = [row["marks"] for row in rows]
        found["position and length, fitted on it"] = [fitted[: sum(map(len, own))]]
        found["total surprisal"] = bench.scores(Method("total surprisal", "total_surprisal"), bench.trajectories(rows))
        yield table(title, ["AUC"], ([name, _auc(scores, own)] for name, scores in found.items()))


def ranking(bench: Bench) -> Iterator[str]:
    "For each set, a table of all its traces and one of the few that the slow methods ran on."
    for part in (_on_worlds, _on_anchors, _on_prmbench):
        yield from part(bench)
