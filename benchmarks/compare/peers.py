"""The other ways to shorten a trace, each as a detector. This is a plugin file like any other."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from random import Random
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

from econreason import Finding, Trajectory, Verdict, hookimpl
from econreason.diagnosis.chain import chain
from econreason.formats.editing import blocks
from econreason.hookspecs import Register
from econreason.models.context import Context
from econreason.models.passage import Passage, passage
from econreason.models.reading import Reading, Span, touching
from econreason.outcomes.answers import final_response, stated_answer
from econreason.outcomes.terms import content
from econreason.outcomes.working import working


def at_random(trajectory: Trajectory, context: Context) -> list[float]:
    "Random cuts."
    random = Random(context.seed)
    return [random.random() for _ in trajectory.thoughts]


def _up_to_the_answer(trajectory: Trajectory) -> set[int]:
    "In each turn, the thoughts up to the first that holds the answer, or the turn's action."
    steps, kept = trajectory.steps, set[int]()
    for block in (block for block in blocks(steps) if steps[block[0]].kind == "thought"):
        shown = steps[min(block[-1] + 1, len(steps) - 1)]
        if shown.kind == "action":
            answer = content(shown.text.removeprefix("Action:")).sequence
        else:
            response = final_response(trajectory)
            answer = content(stated_answer(response) or "").values or content(response).values[-1:]
        holders = [i for i in block if answer and content(steps[i].text).vocabulary.issuperset(answer)]
        if shown.kind != "action" and content(trajectory.problem).vocabulary.issuperset(answer):
            holders = [i for i in holders if working([content(step.text) for step in steps], i, answer)]  # Not quoted.
        kept.update(range(block[0], [*holders, block[-1]][0] + 1))
    return kept


def first_answer(trajectory: Trajectory, context: Context) -> list[float]:
    "Cuts after the first sentence that holds the answer."
    kept = _up_to_the_answer(trajectory)
    return [float(i not in kept) for i in trajectory.thoughts]


def response_lines(trajectory: Trajectory, context: Context) -> list[float]:
    "Keeps up to the first answer, and the first place that shows each line of the response."
    thoughts, kept = trajectory.thoughts, _up_to_the_answer(trajectory)
    values = {i: set(content(trajectory.steps[i].text).values) for i in thoughts}
    places = [thoughts[max(0, end - size) : end] for end in range(1, len(thoughts) + 1) for size in (1, 2, 3)]
    for line in final_response(trajectory).splitlines():
        if len(wanted := set(content(line).values)) > 1:
            kept.update(next((place for place in places if wanted <= set().union(*(values[i] for i in place))), ()))
    return [float(i not in kept) for i in thoughts]


def _step_sums(trajectory: Trajectory, context: Context, what: str) -> list[float]:
    shown, reading = context.read(trajectory)
    return [float(getattr(reading, what)[touching(reading.offsets, shown.spans[i])].sum()) for i in trajectory.thoughts]


def step_entropy(trajectory: Trajectory, context: Context) -> list[float]:
    "Step Entropy: the steps whose tokens have the least entropy in all go first."
    return [1 / (1 + nats / 30) for nats in _step_sums(trajectory, context, "entropy")]


def total_surprisal(trajectory: Trajectory, context: Context) -> list[float]:
    "No method, but a sign of inserted text: the more surprising, the more redundant."
    return [nats / (nats + 30) for nats in _step_sums(trajectory, context, "surprisal")]


def contextcite(trajectory: Trajectory, context: Context) -> list[float]:
    "ContextCite's method: a lasso from 64 random ablations to the logit of the outward steps' probability."
    from sklearn.linear_model import Lasso

    sources = [i for i in trajectory.thoughts if i not in trajectory.outward]
    if not sources:
        return [0.0] * len(trajectory.thoughts)
    spans = [(i, (0, len(trajectory.steps[i].text))) for i in trajectory.outward]
    # Sorted, so that neighbours share the longest prefixes.
    masks = np.array(sorted((np.random.default_rng(context.seed).random((64, len(sources))) < 0.5).tolist()))
    logits = []
    for mask in masks:
        shown, reading = context.read(trajectory, np.array(sources)[~mask].tolist(), spans)
        nats = max(1e-6, sum(reading.nats(shown.spans[i]) for i in trajectory.outward))
        logits.append((-nats - math.log(-math.expm1(-nats))) / np.count_nonzero(reading.surprisal > 0))
    # The package's penalty is 0.01. Where the logits vary little, that zeroes every weight, so it is lowered there.
    inputs = (masks - masks.mean(0)) / np.maximum(masks.std(0), 1e-9)
    weights = Lasso(alpha=min(0.01, 0.05 * float(np.std(logits)) + 1e-9)).fit(inputs, logits).coef_
    credit = dict(zip(sources, weights / max(1e-12, abs(weights).max()), strict=True))
    return [float(1 - credit.get(i, 1)) / 2 for i in trajectory.thoughts]


LLMLINGUA = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"
RATES = (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


class Lingua:
    "LLMLingua-2 through its own package, with digits kept as TokenSkip keeps them. A text is read once for all rates."

    def __init__(self) -> None:
        from llmlingua import PromptCompressor

        # It would download OpenAI's vocabulary, only to count tokens. A word counts as one here.
        with patch("tiktoken.encoding_for_model", return_value=SimpleNamespace(encode=str.split)):
            self.package = PromptCompressor(LLMLINGUA, "cpu", {"trust_remote_code": False}, use_llmlingua2=True)
        self.model, self.package.model = self.package.model, self._forward
        self.tokens_read, self._outputs = 0, dict[bytes, Any]()

    def _forward(self, input_ids: Any, attention_mask: Any) -> Any:
        from torch.nn.functional import pad

        if (key := input_ids.numpy().tobytes()) not in self._outputs:
            width = int(attention_mask.sum(1).max())  # The package pads everything to 512.
            logits = self.model(input_ids=input_ids[:, :width], attention_mask=attention_mask[:, :width]).logits
            self._outputs[key] = SimpleNamespace(loss=None, logits=pad(logits, (0, 0, 0, input_ids.shape[1] - width)))
            self.tokens_read += int(attention_mask.sum())
        return self._outputs[key]

    def words(self, text: str) -> list[tuple[int, int, float]]:
        "Where each word stands, and the lowest rate that keeps it."
        self._outputs.clear()
        lowest = dict[Span, float]()
        for rate in RATES:
            labelled = self.package.compress_prompt_llmlingua2(
                [text], rate, return_word_label=True, force_reserve_digit=True, use_context_level_filter=False
            )["fn_labeled_original_prompt"]
            end = 0
            for word, _, kept in (each.rpartition(" ") for each in labelled.split("\t\t|\t\t")):
                if (start := text.find(word, end, end + len(word) + 40)) >= 0:
                    end = start + len(word)
                    lowest[start, end] = min(lowest.get((start, end), 1), rate if kept == "1" else 1)
        return [(*span, rate) for span, rate in lowest.items()]


lingua = lru_cache(maxsize=1)(Lingua)


def llmlingua2(trajectory: Trajectory, context: Context) -> list[float]:
    "LLMLingua-2 cuts words. A step is as redundant as the mean of the rates that it takes to keep its words."
    texts = [trajectory.steps[i].text.strip() + " " for i in trajectory.thoughts]
    words, ends = np.array(lingua().words("".join(texts))).reshape(-1, 3), np.cumsum([len(text) for text in texts])
    owners = np.searchsorted(ends, words[:, 0], side="right")
    return [float(words[owners == nth, 2].mean()) if nth in owners else 1.0 for nth in range(len(texts))]


class _NoReader(Context):
    "Every character is as surprising as any other, whatever was cut."

    def read(
        self, trajectory: Trajectory, removed: Collection[int] = (), spans: Sequence[tuple[int, Span]] | None = None
    ) -> tuple[Passage, Reading]:
        shown = passage(trajectory, removed)
        starts, even = np.arange(len(shown.text)), np.full(len(shown.text), 0.5, dtype=np.float32)
        return shown, Reading(np.stack([starts, starts + 1], 1), even, even)


def chain_unread(trajectory: Trajectory, context: Context) -> list[Finding]:
    "`chain` with no reader."
    return chain(trajectory, _NoReader(context.settings))


@hookimpl
def register_detectors(register: Register) -> None:
    for detector in (
        at_random,
        first_answer,
        response_lines,
        step_entropy,
        total_surprisal,
        contextcite,
        llmlingua2,
        chain_unread,
    ):
        register(detector.__name__, detector)


@hookimpl
def register_outcomes(register: Register) -> None:
    register("unchecked", lambda *_: Verdict(True))
