"""The lab, with its controls, for one seed. `lab_results.py` turns several seeds into the tables and plots."""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import Any, cast

from lab_probes import Trial, early_exits, forced_stops, recovery, trapped
from transformers import TrainerCallback

import econreason
from econreason.evolution.lab import ROWS, lab_rounds, lab_rows, unlabelled
from econreason.evolution.pupil import pupil_tokenizer
from econreason.evolution.reward import parts_of
from econreason.evolution.rounds import Rounds
from econreason.models.reader import Reader
from econreason.models.writer import Writer
from econreason.outcomes.checking import answers_right
from econreason.registry import Registry
from econreason.runs.job import run
from econreason.settings import Settings

Row = dict[str, Any]
TOKENIZER = pupil_tokenizer()


class Curve(TrainerCallback):
    "Accuracy on 200 further tasks, every 100 steps."

    def __init__(self, settings: Settings, path: Path) -> None:
        self.settings, self.path, self.points = settings, path, dict[int, float]()

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        if state.global_step % 100 == 0:
            model = others["model"]
            host = cast(Reader, SimpleNamespace(model=model, tokenizer=TOKENIZER, device="cpu", context=512))
            model.generation_config.use_cache = True
            trial = Trial(Writer(host), self.settings, lab_rows("curve", 200, self.settings.seed))
            self.points[state.global_step] = trial.scores()["accuracy"]
            self.path.write_text(json.dumps(self.points))


def cut(rows: Sequence[Row], choose: Callable[[int, list[Row]], list[Row]]) -> list[Row]:
    return unlabelled(
        [
            row | {"reasoning": " ".join(each["text"] for each in choose(nth, row["labels"]))}
            for nth, row in enumerate(rows)
        ]
    )


def arms(rounds: Rounds, folder: Path) -> dict[str, list[Row]]:
    "The training rows of each arm. Only the ground-truth arm looks at the labels' values."
    settings, raw = rounds.settings, [each.source for each in rounds.splits.training]
    labelled = {row["problem"]: row for row in lab_rows("training", ROWS, settings.seed)}
    rows, random = [labelled[row["problem"]] for row in raw], Random(settings.seed)
    curated = run("curate", raw, rounds.folder / "curation", settings, Registry(), False)
    lengths = [line["tokens"]["after"] for line in curated.lines()]
    econreason.probe(raw[:1000], folder / "probe", reader=settings.reader)
    with_probe = replace(settings, probe=str(folder / "probe"), compressor="merge,delete,latent")

    def at_random(nth: int, sentences: list[Row]) -> list[Row]:
        kept, room = set(), lengths[nth]
        for at in random.sample(range(len(sentences)), len(sentences)):
            if (size := len(TOKENIZER.tokenize(sentences[at]["text"]))) <= room + 1:
                kept.add(at)
                room -= size
        return [sentences[at] for at in sorted(kept)]

    return {
        "raw": raw,
        "curated": list(curated.rows()),
        "curated with <latent>": list(run("curate", raw, folder / "latent", with_probe, Registry(), False).rows()),
        "cut at random": cut(rows, at_random),
        "cut by ground truth": cut(
            rows, lambda _, sentences: [each for each in sentences if each["label"] == "causal"]
        ),
        "no reasoning": cut(rows, lambda *_: []),
    }


def length_penalty(completions: Sequence[Any], solution: Sequence[str], **_: Any) -> list[float]:
    "1 for a right answer, less 0.005 for each token of reasoning."
    parts = [parts_of(completion[0]["content"]) for completion in completions]
    return [
        bool(answers_right(gold, said)) - 0.005 * len(TOKENIZER.tokenize(thought))
        for (thought, said), gold in zip(parts, solution, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    seed, folder, started = given.seed, given.out / f"seed-{given.seed}", time.monotonic()
    summary = econreason.evolve(lab=True, out=folder / "loop", seed=seed, progress=False)
    print(f"the loop took {time.monotonic() - started:.0f} s", *summary["rounds"], sep="\n", flush=True)
    rounds = lab_rounds(folder / "loop", Settings(seed=seed), Registry(), {}, False)
    settings, options = rounds.settings, {"disable_tqdm": True, **rounds.recipe.sft}
    models, results = {"after the loop": summary["model"]}, dict[str, Row]()
    for nth, (name, rows) in enumerate(arms(rounds, folder).items()):
        models[name], curve = str(folder / f"arm-{nth}"), folder / f"curve-{nth}.json"
        econreason.train(
            rows, rounds.recipe.model, models[name], trainer=options, callbacks=[Curve(settings, curve)], seed=seed
        )
        results[name] = {
            "curve": json.loads(curve.read_text()),
            "data_tokens": sum(len(TOKENIZER.tokenize(row["reasoning"])) for row in rows) / len(rows),
            "latent_rows": sum("<latent>" in row["reasoning"] for row in rows) / len(rows),
        }
    grpo = {
        "max_steps": 150,
        "learning_rate": 2e-4,
        "per_device_train_batch_size": 64,
        "num_generations": 8,
        "disable_tqdm": True,
    }
    raw = [each.source for each in rounds.splits.training]
    for name, reward in (("GRPO, length penalty", length_penalty), ("GRPO, economy reward", None)):
        models[name] = str(folder / f"grpo-{name.split()[1]}")
        econreason.train(
            raw, models["raw"], models[name], method="grpo", reward=reward, trainer=grpo, seed=seed, max_new_tokens=128
        )
    tasks, larger = lab_rows("evaluation", 1000, seed), lab_rows("larger", 500, seed, lengths=(6, 7))
    for name, model in models.items():
        trial = Trial(Writer(Reader(model, dtype="float32")), settings, tasks)
        found: Row = {**trial.scores(), "larger": replace(trial, rows=larger).scores()["accuracy"]}
        found |= {"recovery": recovery(trial), "trap": trapped(trial)}
        found |= {"stops": forced_stops(trial)} if name in ("raw", "curated") or name.startswith("GRPO") else {}
        found |= {"exits": early_exits(trial)} if name == "raw" else {}
        results[name] = results.get(name, {}) | found
        print(name, results[name], flush=True)
    (folder / "results.json").write_text(json.dumps({"rounds": summary["rounds"], "models": results}, indent=1))


if __name__ == "__main__":
    main()
