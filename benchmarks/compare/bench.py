"""The methods, and their stored scores."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from samples import Row

import econreason
from econreason import Finding, Trajectory
from econreason.formats.editing import rewrite
from econreason.formats.sources import open_source
from econreason.models.context import Context
from econreason.registry import Plugin, Registry
from econreason.runs.fingerprints import digest, plugin_digest
from econreason.runs.intake import trajectories
from econreason.runs.outputs import Run
from econreason.settings import Settings

PEERS = Path(__file__).with_name("peers.py")


@dataclass(frozen=True)
class Method:
    """`cuts` says how it shortens a trace: through `curate`, by `rank` or by `words` down to a given length, or by a
    `rule` with a length of its own. A `slow` one runs on a few rows of each set."""

    title: str
    detector: str
    cuts: str = "rank"
    slow: bool = False
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return "".join(char if char.isalnum() else "-" for char in self.title)


CHAIN = Method("chain", "chain", "curate")
METHODS = (
    CHAIN,
    Method("chain, 360M", "chain", "curate", True, {"reader": "HuggingFaceTB/SmolLM2-360M-Instruct"}),
    Method("chain, no reader", "chain_unread", "curate", settings={"outcome": "unchecked"}),
    Method("random", "at_random"),
    Method("first answer", "first_answer", "rule"),
    Method("first answer and response lines", "response_lines", "rule"),
    Method("Step Entropy", "step_entropy"),
    Method("LLMLingua-2", "llmlingua2", "words"),
    Method("ContextCite", "contextcite", slow=True),
    Method("ablation", "ablation", slow=True),
)


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    "In Markdown."
    cells = ([f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in ([title, *head], ["---"] * (1 + len(head)), *cells)) + "\n"


def least_redundant(scores: Sequence[float], sizes: Sequence[int], room: float) -> set[int]:
    "The positions to keep, in order of score, until their sizes come closest to `room`."
    kept = set()
    for nth in sorted(range(len(scores)), key=scores.__getitem__):
        if sizes[nth] / 2 > room:
            break
        kept.add(nth)
        room -= sizes[nth]
    return kept


def redundancies(detector: Plugin, settings: Settings, trace: Trajectory) -> list[float]:
    "A detector's score for each thought."
    found = detector(trace, Context(settings, trace.row))
    return [each.redundancy if isinstance(each, Finding) else each for each in found]


def cut_row(method: Method, trace: Trajectory, scores: Sequence[float], room: float) -> Row:
    "The trace's row with what a rule keeps, or else with about `room` characters of its least redundant thoughts."
    if method.cuts == "rule":
        kept = {nth for nth, score in enumerate(scores) if not score}
    else:
        kept = least_redundant(scores, [len(trace.steps[i].text) for i in trace.thoughts], room)
    return dict(rewrite(trace, {i for nth, i in enumerate(trace.thoughts) if nth not in kept}))


@dataclass(frozen=True)
class Bench:
    "Where the samples and the results are, and what is compared."

    shared: Path
    out: Path
    methods: Sequence[Method] = METHODS
    plugins: Sequence[Path] = ()

    @cached_property
    def registry(self) -> Registry:
        return Registry([PEERS, *self.plugins])

    def options(self, method: Method, **changes: Any) -> dict[str, Any]:
        return {"detector": method.detector, "cache": str(self.out / "passes"), **method.settings, **changes}

    def trajectories(self, rows: Sequence[Row]) -> list[Trajectory]:
        layout, read = open_source(rows, Settings())
        return [trajectory for trajectory, _ in trajectories(read, layout, self.registry)]

    def stored(self, key: object, work: Callable[[], Any], again: bool = False) -> Any:
        "What `work` gave when it ran under this key."
        if not (path := self.out / "stored" / f"{digest(key)}.json").exists() or again:
            path.parent.mkdir(parents=True, exist_ok=True)
            (aside := path.with_suffix(".partial")).write_text(json.dumps(work()))
            aside.replace(path)
        return json.loads(path.read_text())

    def version(self, method: Method) -> str:
        "Changes with the code of whatever is being developed. The other methods stand still."
        if method.cuts != "curate":
            return method.title
        return digest(
            method.title, [plugin_digest(self.registry.get("detector", n)) for n in ("chain", method.detector)]
        )

    def scores(self, method: Method, traces: Sequence[Trajectory], again: bool = False) -> list[list[float]]:
        "The redundancy of each thought of each trace. `again` works them out with nothing stored or cached."
        settings, version = Settings(**self.options(method)), self.version(method)
        settings = replace(settings, cache="") if again else settings
        detector = self.registry.get("detector", method.detector)

        return [
            self.stored((version, repr(trace)), partial(redundancies, detector, settings, trace), again)
            for trace in traces
        ]

    def curate(self, method: Method, rows: Sequence[Row], name: str, **changes: Any) -> Run:
        options = self.options(method, plugins=[PEERS, *self.plugins], progress=False, **changes)
        return econreason.curate(rows, self.out / "runs" / method.key / name, **options)


def clocked(work: Callable[[], object]) -> float:
    "Seconds."
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
