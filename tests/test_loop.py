"""`evolve`."""

import json
import shutil
from random import Random

import pytest
from conftest import READER, ROOT, cli, read_rows

import econreason
from econreason.errors import UsageError
from econreason.evolution import rounds
from econreason.evolution.lab import lab_rows, unlabelled
from econreason.evolution.synthesis import Synthesis
from econreason.formats.templates import Template
from econreason.models.context import Context

STUDENT = ROOT / "tests" / "stored" / "probe-1" / "reader"
ROWS = unlabelled(lab_rows("loop", 150, 0))
TRAINER = {"max_steps": 12, "learning_rate": 1e-3, "per_device_train_batch_size": 16}
OPTIONS = {
    "reader": STUDENT,
    "rounds": 2,
    "synthesised": 20,
    "max_new_tokens": 128,
    "trainer": TRAINER,
    "progress": False,
}


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop")
    return folder, econreason.evolve(ROWS, STUDENT, out=folder, **OPTIONS | {"first_threshold": 0.3, "max_drop": 1})


def test_the_bar_rises_and_the_model_follows(loop):
    folder, summary = loop
    first, middle, last = summary["rounds"]
    assert first["threshold"] == 0 < middle["threshold"] < last["threshold"]
    assert first["economy_data"] < last["economy_data"] and last["tokens"] < first["tokens"]
    assert (
        summary == json.loads((folder / "summary.json").read_text())
        and "Pareto" in (folder / "report.html").read_text()
    )


def test_held_out_problems_reach_no_training_or_tuning(loop):
    folder, _ = loop
    measured = {row["messages"][0]["content"] for row in read_rows(folder / "round-0" / "evaluation.jsonl")}
    files = [path for path in folder.rglob("*.jsonl") if path.name != "evaluation.jsonl"]
    assert len(measured) == 15 and not any(problem in path.read_text() for path in files for problem in measured)
    tuning = {line["problem"] for line in read_rows(folder / "round-0" / "tuning" / "diagnosis.jsonl")}
    assert tuning and not tuning & {row["problem"] for row in read_rows(folder / "curation" / "curated.jsonl")}


def test_a_trap_is_never_a_target(loop):
    made = read_rows(loop[0] / "round-2" / "synthesised.jsonl")
    assert {each["kind"] for each in made} == {"minimal paths", "traps", "boundary pairs"}
    for each in made:
        assert not any(word in each.get("completion", each.get("chosen")) for word in ("Check", "Try", "Again", "Oops"))
        assert each["kind"] != "boundary pairs" or each["chosen"].count(".") == each["rejected"].count(".") + 1


def test_synthesised_examples_keep_the_tools_and_need_a_chosen_side_that_holds(tmp_path):
    row = ROWS[0] | {"tools": [{"name": "atlas", "description": "Looks up a road."}]}
    (diagnosis,) = rounds._diagnoses(econreason.diagnose([row], tmp_path, reader=STUDENT, progress=False), [row])

    def making(holds):
        return Synthesis(diagnosis, Template(READER), lambda *_: econreason.Verdict(holds), Context())

    assert "Looks up a road." in making(True).minimal()[0]["prompt"]
    assert list(making(False).boundaries(Random(0))) == []


def test_a_killed_loop_resumes_in_its_round(loop, tmp_path, monkeypatch):
    real, calls = rounds.attempts, []

    def faulty(model, *others):
        calls.append(model)
        if "round-1" in model and len(calls) == 3:
            raise KeyboardInterrupt
        return real(model, *others)

    monkeypatch.setattr(rounds, "attempts", faulty)
    options = OPTIONS | {"first_threshold": 0.3, "max_drop": 1}
    with pytest.raises(KeyboardInterrupt):
        econreason.evolve(ROWS, STUDENT, out=tmp_path, **options)
    trained = (tmp_path / "round-1" / "model" / "model.safetensors").stat().st_mtime_ns
    assert econreason.evolve(ROWS, STUDENT, out=tmp_path, **options)["rounds"] == loop[1]["rounds"]
    assert (tmp_path / "round-1" / "model" / "model.safetensors").stat().st_mtime_ns == trained
    assert not any("round-0" in model for model in calls[2:])
    with pytest.raises(UsageError, match="another input"):
        econreason.evolve(ROWS[1:], STUDENT, out=tmp_path, **options)


def test_a_round_that_loses_accuracy_is_dropped(tmp_path, monkeypatch):
    real = rounds.Rounds.train

    def faulty(self, data, start, folder, *others):
        spoilt = [{"prompt": row["problem"], "completion": "Oops. " * 9} for row in ROWS]
        real(self, spoilt if "round-1" in str(folder) else data, start, folder, *others)

    monkeypatch.setattr(rounds.Rounds, "train", faulty)
    options = OPTIONS | {"trainer": TRAINER | {"learning_rate": 2e-3}, "rounds": 2}
    _, spoilt, after = econreason.evolve(ROWS, STUDENT, out=tmp_path, **options)["rounds"]
    assert not spoilt["kept"] and after["threshold"] == spoilt["threshold"] / 2
    assert json.loads((tmp_path / "round-2" / "model" / "train.json").read_text())["model"].endswith("round-0/model")


def test_a_stored_loop_opens(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests" / "stored" / "loop-1", tmp_path / "loop")
    monkeypatch.chdir(STUDENT.parent)
    summary = econreason.evolve(ROWS, "reader", out=tmp_path / "loop", **OPTIONS | {"reader": "reader", "rounds": 1})
    assert [each["round"] for each in summary["rounds"]] == [0, 1] and not (tmp_path / "loop" / "curation").exists()


def test_the_lab_from_the_command_line(pupil, tmp_path):
    (tmp_path / "econreason.db").touch()
    shutil.copytree(pupil, tmp_path / "pupil")
    done = cli("evolve", "--lab", "--out", tmp_path, "--limit", 40, "--rounds", 1, "--trainer", "max_steps=4")
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "summary.json").read_text())["settings"]["reader"] == str(
        tmp_path / "round-0" / "model"
    )
    assert "labels" not in (tmp_path / "curation" / "curated.jsonl").read_text()


def test_the_loop_runs_on_worlds(reasoned, tmp_path):
    rows = sorted(read_rows(reasoned), key=lambda row: len(str(row["messages"])))[:3]
    options = {"rounds": 0, "turns": 1, "max_new_tokens": 4, "outcome": "replay", "progress": False}
    summary = econreason.evolve(rows, READER, out=tmp_path, lora=2, trainer={"max_steps": 1}, **options)
    (played,) = read_rows(tmp_path / "round-0" / "evaluation.jsonl")
    assert played["messages"][1] in [row["messages"][1] for row in rows] and summary["rounds"][0]["economy_data"] > 0


def test_a_domains_offset_moves_its_threshold(tmp_path):
    rows = [row | {"domain": "ab"[nth % 2]} for nth, row in enumerate(ROWS[:4])]
    run = econreason.curate(rows, tmp_path, reader=STUDENT, beta=0, offsets='{"b": -0.4}', progress=False)
    assert [line["threshold"] for line in run.lines()] == [0.9, 0.5] * 2
