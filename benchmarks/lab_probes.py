"""What is measured on each of the lab's models: free runs, runs from a given prefix, and runs that are stopped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from statistics import fmean
from typing import Any

import torch

from econreason.evolution.roads import PLACES
from econreason.models.writer import Writer
from econreason.settings import Settings

BUDGETS, CONFIDENCES = (9, 12, 15, 18, 24, 36), (0.5, 0.9, 0.99, 0.999)


@dataclass(frozen=True)
class Trial:
    "A model on some tasks."

    writer: Writer
    settings: Settings
    rows: Sequence[dict[str, Any]]

    def tokens(self, text: str) -> list[str]:
        return list(self.writer.host.tokenizer.tokenize(text))

    def continued(self, prefixes: Sequence[str]) -> list[tuple[str, bool]]:
        "The reasoning that the model adds to each prefix, and whether its answer is right."
        prompts = [f"{row['problem']}\n\n{prefix}" for row, prefix in zip(self.rows, prefixes, strict=True)]
        replies = self.writer.write_many(prompts, self.settings, self.settings.seed)
        parts = ((text.partition("</think>Answer:"), ended) for text, ended in replies)
        return [
            (thought, ended and said.strip() == row["gold"])
            for ((thought, _, said), ended), row in zip(parts, self.rows, strict=True)
        ]

    @cached_property
    def free(self) -> list[tuple[str, bool]]:
        return self.continued([""] * len(self.rows))

    def scores(self) -> dict[str, float]:
        return {
            "accuracy": fmean(right for _, right in self.free),
            "tokens": fmean(len(self.tokens(text)) for text, _ in self.free),
        }

    @torch.inference_mode()
    def answers(self, cases: Sequence[tuple[int, Sequence[str]]]) -> list[tuple[bool, float]]:
        "For a task and some tokens of reasoning: whether the forced answer is right, and its probability."
        host, found = self.writer.host, list[tuple[bool, float]]()
        texts = [f"{self.rows[n]['problem']} {' '.join(tokens)} Answer: {PLACES[0]}" for n, tokens in cases]
        for at in range(0, len(texts), 250):
            batch = host.tokenizer(texts[at : at + 250], padding=True, padding_side="left", return_tensors="pt")
            sure, best = host.model(**batch, logits_to_keep=1).logits[:, -1].softmax(-1).max(-1)
            golds = (self.rows[n]["gold"].split()[1] for n, _ in cases[at : at + 250])
            found += [
                (host.tokenizer.decode(token) == gold, float(p))
                for token, p, gold in zip(best, sure, golds, strict=True)
            ]
        return found


def _roads(row: dict[str, Any]) -> list[str]:
    return [each["text"] for each in row["labels"] if each["label"] == "causal"]


def recovery(trial: Trial) -> float:
    "Accuracy after a prefix whose last step looks up a road wrongly, into another arm."
    random, prefixes = Random(0), []
    for row in trial.rows:
        roads = _roads(row)
        elsewhere = sorted(set(re.findall(r"\d+", row["problem"])) - set(re.findall(r"\d+", " ".join(roads))))
        at = random.randrange(len(roads) - 1)
        prefixes.append(" ".join([*roads[:at], f"{roads[at][:3]}{random.choice(elsewhere)}."]))
    return fmean(right for _, right in trial.continued(prefixes))


def trapped(trial: Trial) -> dict[str, float]:
    "After the opening of a check or a detour: how often it writes anything but the roads that are left, and accuracy."
    random, prefixes, rests = Random(0), [], []
    for row in trial.rows:
        roads = _roads(row)
        at = random.randrange(1, len(roads))
        elsewhere = sorted(set(re.findall(r"\d+", row["problem"])) - set(re.findall(r"\d+", " ".join(roads))))
        prefixes.append(" ".join([*roads[:at], random.choice(["Check.", f"Try {random.choice(elsewhere)}."])]))
        rests.append(" ".join(roads[at:]))
    written = trial.continued(prefixes)
    strayed = (not rest.startswith(text.strip()) for (text, _), rest in zip(written, rests, strict=True))
    return {"redundant": fmean(strayed), "accuracy": fmean(right for _, right in written)}


def forced_stops(trial: Trial) -> list[dict[str, float]]:
    "At each budget, longer reasoning is cut after its last whole sentence, and the answer is forced."
    found = []
    for budget in BUDGETS:
        whole = [trial.tokens(text) for text, _ in trial.free]
        kept = [
            each if len(each) <= budget else each[: max([0, *(n + 1 for n in range(budget) if each[n] == ".")])]
            for each in whole
        ]
        forced = trial.answers(list(enumerate(kept)))
        rights = (
            free if len(each) <= budget else right
            for each, (_, free), (right, _) in zip(whole, trial.free, forced, strict=True)
        )
        found.append({"budget": budget, "tokens": fmean(map(len, kept)), "accuracy": fmean(rights)})
    return found


def early_exits(trial: Trial) -> list[dict[str, float]]:
    "After each sentence an answer is tried, at no charge, and the first that is sure enough is given. On 500 tasks."
    trial = replace(trial, rows=trial.rows[:500])
    whole = [trial.tokens(text) for text, _ in trial.free]
    cases = [(n, tokens[: at + 1]) for n, tokens in enumerate(whole) for at, token in enumerate(tokens) if token == "."]
    tried, found = list(zip(cases, trial.answers(cases), strict=True)), []
    for confidence in CONFIDENCES:
        ends = {n: (len(tokens), right) for n, (tokens, (_, right)) in enumerate(zip(whole, trial.free, strict=True))}
        ends |= {n: (len(tokens), right) for (n, tokens), (right, sure) in reversed(tried) if sure >= confidence}
        found.append(
            {
                "confidence": confidence,
                "tokens": fmean(n for n, _ in ends.values()),
                "accuracy": fmean(r for _, r in ends.values()),
            }
        )
    return found
