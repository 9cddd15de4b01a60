"""Kills, full disks, workers and Ray all end in the files of a clean run."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess

import pytest
from conftest import COMMAND, ROOT, cli, read_rows, shelf, write_rows

import econreason
from econreason.errors import UsageError
from econreason.models.context import Context
from econreason.runs.outputs import Run
from econreason.runs.state import open_state

ROWS = [shelf(n) for n in range(6)]
# `chain`, with a log of the rows that it finishes. It kills its process once on each row that has a `die` file.
WATCHED = """
import os, signal
from pathlib import Path
from econreason import hookimpl
from econreason.diagnosis.chain import chain

def watched(trajectory, context):
    folder = Path({folder!r})
    if (trap := folder / f"die-{{trajectory.row}}").exists():
        trap.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    findings = chain(trajectory, context)
    with (folder / "log").open("a") as log:
        print(trajectory.row, os.getpid(), context.seed, file=log)
    return findings

@hookimpl
def register_detectors(register):
    register("watched", watched)
"""


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return econreason.curate(ROWS, tmp_path_factory.mktemp("clean"), progress=False).folder


@pytest.fixture
def command(tmp_path):
    (tmp_path / "watched.py").write_text(WATCHED.format(folder=str(tmp_path)))
    rows = write_rows(tmp_path / "rows.jsonl", ROWS)
    return ["curate", rows, "--out", tmp_path / "run", "--plugin", tmp_path / "watched.py", "--detector", "watched"]


def logged(folder):
    return [tuple(map(int, line.split())) for line in (folder / "log").read_text().splitlines()]


def same_files(first, second, names=("curated.jsonl", "diagnosis.jsonl")):
    return all((first / name).read_bytes() == (second / name).read_bytes() for name in names)


def test_a_killed_run_carries_on_and_scores_no_row_twice(tmp_path, command, clean):
    for row in (2, 4):
        (tmp_path / f"die-{row}").touch()
    assert [cli(*command).returncode for _ in range(3)] == [-signal.SIGKILL, -signal.SIGKILL, 0]
    assert [row for row, *_ in logged(tmp_path)] == list(range(6))
    assert same_files(tmp_path / "run", clean)


def test_a_failed_write_is_one_line_and_the_run_carries_on(tmp_path, command, clean):
    full = cli(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)))
    assert full.returncode == 2 and "cannot write to" in full.stderr and "Traceback" not in full.stderr
    assert not (tmp_path / "run/summary.json").exists()
    assert cli(*command).returncode == 0 and same_files(tmp_path / "run", clean)


def test_two_workers_give_the_same_rows_and_survive_a_death(tmp_path, command, clean):
    (tmp_path / "die-5").touch()
    died = cli(*command, "--workers", 2)
    assert died.returncode == 2 and "a worker died" in died.stderr
    assert cli(*command, "--workers", 2).returncode == 0
    assert same_files(tmp_path / "run", clean, ["curated.jsonl"])
    assert len({(row, seed) for row, _, seed in logged(tmp_path)}) == 6 == len({seed for *_, seed in logged(tmp_path)})


def test_ray_gives_the_same_rows_though_a_worker_is_killed(tmp_path, command, clean):
    (tmp_path / "die-3").touch()
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0"}
    done = subprocess.run(
        [COMMAND, *map(str, command), "--ray", "local"], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "die-3").exists() and same_files(tmp_path / "run", clean, ["curated.jsonl"])


def test_changed_rows_and_settings_are_never_mixed_with_old_results(tmp_path, clean):
    folder = shutil.copytree(clean, tmp_path / "run")
    changed = [shelf(20), *ROWS[1:3]]
    run = econreason.curate(changed, folder, progress=False)
    assert run.summary["reused"]["diagnose"] == 2 and [row["answer"] for row in run.rows()] == [434, 168, 182]
    assert econreason.diagnose(changed[:1], folder, tolerance=3, progress=False).summary["reused"]["diagnose"] == 0
    assert not (folder / "curated.jsonl").exists()


def test_another_threshold_does_not_score_the_originals_again(tmp_path, clean, monkeypatch):
    reader, texts = Context().reader, []
    read = reader.read
    monkeypatch.setattr(reader, "read", lambda text, spans=None: texts.append(spans) or read(text, spans))
    run = econreason.curate(ROWS, shutil.copytree(clean, tmp_path / "run"), threshold=0.4, progress=False)
    assert run.summary["rows"]["compressed"] == 6 and texts and None not in texts


def test_two_runs_cannot_share_a_folder(tmp_path):
    source = write_rows(tmp_path / "rows.jsonl", ROWS)
    with open_state(tmp_path / "run"):
        done = cli("curate", source, "--out", tmp_path / "run")
    assert done.returncode == 2 and "another run is using" in done.stderr


def test_the_input_and_other_peoples_files_are_never_overwritten(tmp_path, clean):
    (tmp_path / "summary.json").write_text("mine")
    with pytest.raises(UsageError, match="not an econreason run"):
        econreason.curate(ROWS, tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("summary.json", "mine")]
    with pytest.raises(UsageError, match="the input is one of the outputs"):
        econreason.curate(clean / "curated.jsonl", clean)


def test_a_newer_format_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "econreason.db").execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(UsageError, match="newer econreason"):
        econreason.curate(ROWS, tmp_path)


def test_a_folder_of_format_1_opens_whole(tmp_path):
    run = Run(shutil.copytree(ROOT / "tests/stored/format-1", tmp_path / "run"))
    assert run.summary["format_version"] == 1 and len(run) == 2 and len(list(run.rows())) == 1
    assert [found.label for found in run[0].findings.values()].count("causal") == 1
    assert econreason.export(run, "trl-dpo", run.summary["reader"]["name"])["examples"] == 1
    stored = read_rows(run.folder / "curated.jsonl")
    assert list(econreason.curate([shelf(0), "broken"], run.folder, progress=False).rows()) == stored
