"""The lab's student, trained on what each method leaves of the same traces."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

from bench import CHAIN, Bench, Method, cut_row, redundancies, table
from damage import by_words
from peers import lingua
from samples import Row

import econreason
from econreason.evolution.lab import lab_rounds
from econreason.evolution.rounds import Rounds
from econreason.evolution.sampling import attempts
from econreason.models.batches import in_lockstep
from econreason.models.context import Context
from econreason.runs.fingerprints import digest
from econreason.settings import Settings

_ROWS, _STEPS, _GROUP = 2400, 600, 100


def _cut(bench: Bench, method: Method, rows: list[Row], rooms: list[int], reader: str) -> list[Row]:
    "Each row with about `rooms` characters of its reasoning."
    if method.cuts == "words":
        return [
            row | {"reasoning": by_words(row["reasoning"], lingua().words(row["reasoning"]), room)}
            for row, room in zip(rows, rooms, strict=True)
        ]
    settings = Settings(reader=reader, dtype="float32")
    detector, traces = bench.registry.get("detector", method.detector), bench.trajectories(rows)
    found = in_lockstep(Context(settings).reader, 8192, partial(redundancies, detector, settings), traces)
    return [cut_row(method, *each) for each in zip(traces, found, rooms, strict=True)]


def _data(bench: Bench, method: Method, rounds: Rounds) -> list[Row]:
    raw, reader = [each.source for each in rounds.splits.training], rounds.settings.reader

    def curated(by: Method) -> list[Row]:
        return list(bench.curate(by, raw, "lab", reader=reader, dtype="float32", cache="").rows())

    ours = bench.stored(("lab", bench.version(CHAIN)), lambda: curated(CHAIN))
    if method.cuts == "curate":
        return list(bench.stored(("lab", bench.version(method)), lambda: curated(method)))
    rooms, cut = {row["problem"]: len(row["reasoning"]) for row in ours}, list[Row]()
    for rows in (raw[first : first + _GROUP] for first in range(0, len(raw), _GROUP)):
        own = [rooms.get(row["problem"], len(row["reasoning"])) for row in rows]
        cut += bench.stored(("lab", method.title, rows, own), partial(_cut, bench, method, rows, own, reader))
    return cut


def _measured(rounds: Rounds, model: Path, rows: list[Row] | None = None) -> list[float]:
    if rows is not None:
        options = {"disable_tqdm": True, **rounds.recipe.sft}
        econreason.train(rows, rounds.recipe.model, model, trainer=options)
    sampled = attempts(str(model), rounds.splits.evaluation, rounds.settings)
    return [fmean(each.right for each in sampled), fmean(each.tokens for each in sampled)]


def students(bench: Bench) -> Iterator[str]:
    "One seed. The reader is the student of the raw traces, so a method that names its own reader is left out."
    rounds = lab_rounds(bench.out / "lab", Settings(limit=_ROWS), bench.registry, {"max_steps": _STEPS}, False)
    if not (rounds.model(0) / "train.json").exists():
        rounds.train_raw()
    found = {"raw traces": bench.stored("raw student", lambda: _measured(rounds, rounds.model(0)))}
    for method in (method for method in bench.methods if "reader" not in method.settings):
        rows = _data(bench, method, rounds)
        model = bench.out / "lab" / digest(rows)
        found[method.title] = bench.stored(("student", model.name), partial(_measured, rounds, model, rows))
    lines = ([name, accuracy, f"{tokens:.1f}"] for name, (accuracy, tokens) in found.items())
    yield table(f"The lab: {len(rounds.splits.evaluation):,} unseen tasks", ["accuracy", "reasoning tokens"], lines)
