"""Seconds and model tokens, with the models loaded and no pass cached. Run it on an idle machine."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import torch
from bench import CHAIN, PEERS, Bench, Method, clocked, table
from peers import lingua
from samples import Row, gsm8k, math, short_gsm8k

import econreason
from econreason import Trajectory
from econreason.models.context import Context
from econreason.models.passage import passage
from econreason.outcomes.checking import check
from econreason.outcomes.support import support_of
from econreason.outcomes.terms import content
from econreason.runs.outputs import Run
from econreason.settings import Settings

ROWS = {"deepseek-r1": 10, "qwq": 5, "r1-distill-32b": 10}
LENGTHS = (1_000, 3_000, 10_000)


@torch.inference_mode()
def _plain(traces: Sequence[Trajectory]) -> tuple[float, int]:
    "Seconds and tokens for `model(ids)` on each trace."
    reader = Context().reader
    texts = [torch.as_tensor(reader.encode(passage(trace).text)[0], device=reader.device) for trace in traces]
    seconds = clocked(lambda: [reader.model(ids[None], use_cache=False).logits[0, -1, 0].item() for ids in texts])
    return seconds, sum(map(len, texts))


def _curated(bench: Bench, method: Method, rows: Sequence[Row], cache: str = "") -> tuple[float, int, list[int]]:
    "Seconds, tokens, and the rows that the reader read."
    options = bench.options(method, cache=cache)
    reader = Context(Settings(**options)).reader
    reader.read("Warm up. " * 100)
    with tempfile.TemporaryDirectory() as folder:
        before, plugins = reader.tokens_read, [PEERS, *bench.plugins]
        seconds = clocked(lambda: econreason.curate(rows, folder, plugins=plugins, progress=False, **options))
        read = [line["row"] for line in Run(Path(folder)).lines() if line["tokens"]["before"]]
        return seconds, reader.tokens_read - before, read


def _cost(bench: Bench, method: Method, rows: Sequence[Row]) -> tuple[float, int]:
    if method.cuts == "curate":
        return _curated(bench, method, rows)[:2]
    traces = bench.trajectories(rows)
    if method.cuts == "words":
        before, texts = lingua().tokens_read, ["".join(each.steps[i].text for i in each.thoughts) for each in traces]
        return clocked(lambda: list(map(lingua().words, texts))), lingua().tokens_read - before
    reader = Context(Settings(**bench.options(method, cache=""))).reader
    before = reader.tokens_read
    return clocked(lambda: bench.scores(method, traces, again=True)), reader.tokens_read - before


def _against_plain(bench: Bench, rows: Sequence[Row]) -> list[object]:
    with tempfile.TemporaryDirectory() as cache:
        seconds, tokens, read = _curated(bench, CHAIN, rows, cache)
        plain, once = _plain(bench.trajectories([rows[nth] for nth in read]))
        content.cache_clear()
        support_of.cache_clear()
        unread = _curated(bench, CHAIN, rows, cache)[0]  # Every pass is cached now.
    each = [f"{once / len(read):,.0f}", f"{plain / len(read):.2f}", f"{seconds / len(read):.2f}"]
    return [len(read), *each, f"{seconds / plain:.2f}", f"{tokens / once:.2f}", f"{unread / len(read):.3f}"]


def _of_length(bench: Bench, rows: Sequence[Row], tokens: int) -> Row:
    "Of the traces that are not wrong, the nearest in length."
    traces = [trace for trace in bench.trajectories(rows) if check(trace)[0] is not False]
    return dict(min(traces, key=lambda each: abs(len(Context().reader.encode(passage(each).text)[0]) - tokens)).source)


def _start_up(*arguments: str) -> float:
    command = [str(Path(sys.executable).with_name("econreason")), *arguments]
    return median(clocked(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(5))


def speed(bench: Bench) -> Iterator[str]:
    "Each figure is taken once for each version of the code."
    few, version = short_gsm8k(bench.shared), bench.version(CHAIN)
    costs = {
        method.title: bench.stored(("cost", bench.version(method)), partial(_cost, bench, method, few))
        for method in bench.methods
    }
    lines = (
        [name, f"{seconds / len(few):.2f}", f"{tokens / len(few):,.0f}"] for name, (seconds, tokens) in costs.items()
    )
    yield table(f"For each of {len(few)} short R1 traces", ["seconds", "model tokens"], lines)
    sets = {model: gsm8k(bench.shared, model)[:count] for model, count in ROWS.items()}
    for name, rows in {"QwQ": gsm8k(bench.shared, "qwq"), "MATH": math(bench.shared)}.items():
        sets |= {f"{name}, about {tokens:,}": [_of_length(bench, rows, tokens)] for tokens in LENGTHS}
    yield table(
        f"For each trace, on {torch.get_num_threads()} threads",
        ["traces", "tokens", "plain pass, s", "curate, s", "ratio", "ratio of tokens", "outside the model, s"],
        ([name, *bench.stored((name, version), partial(_against_plain, bench, rows))] for name, rows in sets.items()),
    )
    example = str(Path(__file__).parents[2] / "examples" / "traces.jsonl")
    times = {"--help": _start_up("--help"), "inspect examples/traces.jsonl": _start_up("inspect", example)}
    yield table("econreason", ["seconds"], ([name, f"{seconds:.2f}"] for name, seconds in times.items()))
