import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, cli, kept_text, read_rows, shelf, write_rows

import econreason
from econreason import Finding, PluginError, Verdict, hookspecs
from econreason.evolution.lab import lab_rows, unlabelled
from econreason.formats.building import Builder
from econreason.formats.rows import Node
from econreason.registry import HOOKS

FILE = """
from econreason import hookimpl

def hmm(trajectory, context):
    "Only hesitation is redundant."
    return [{score} * ("Hmm" in trajectory.steps[i].text) for i in trajectory.thoughts]

@hookimpl
def register_detectors(register):
    register("hmm", hmm)
"""


def test_a_plugin_file_is_used_and_a_change_to_it_is_noticed(tmp_path):
    for score, gone in ((0.9, True), (0.1, False)):
        (tmp_path / "mine.py").write_text(FILE.format(score=score))
        run = econreason.curate(
            [shelf(0)], tmp_path / "run", plugins=[tmp_path / "mine.py"], detector="hmm", threshold=1
        )
        (row,) = run.rows()
        assert ("Hmm" not in row["output"]) is gone and "Let me check" in row["output"]


def test_a_detector_plugin_may_give_findings(tmp_path, plugin):
    findings = [Finding(0.8, "exploratory", why="mine"), Finding(0.1), *[Finding(0.9, group=7)] * 4]
    plugin("register_detectors", "mine", lambda trajectory, context: findings)
    run = econreason.diagnose([shelf(0)], tmp_path, detector="mine", progress=False)
    assert run[0].findings[0] == findings[0] and run[0].findings[1].label == "causal" and run[0].findings[5].group == 7


def test_a_cell_plugin_sees_its_changed_globals(tmp_path, plugin):
    for value in (0.25, 0.75):
        cell = {"value": value, "__name__": "__main__"}
        exec("def fixed(trajectory, context): return value", cell)
        plugin("register_difficulty_estimators", "fixed", cell["fixed"])
        (line,) = econreason.diagnose([shelf(0)], tmp_path, difficulty="fixed", progress=False).lines()
        assert line["difficulty"] == value


def test_the_example_package_is_listed_and_used_by_curate_and_evolve(tmp_path, monkeypatch):
    source = shutil.copytree(ROOT / "examples" / "plugin", tmp_path / "source")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path / "site", source], check=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    listed = [line.split()[:2] for line in cli("plugins").stdout.splitlines() if "package example" in line]
    assert listed == [["detector", "echoes"], ["compressor", "latest-first"], ["difficulty", "quantities"]]
    flags = [part for kind, name in listed for part in (f"--{kind}", name)]

    rows = write_rows(tmp_path / "rows.jsonl", [shelf(0)])
    assert cli("curate", rows, "--out", tmp_path / "run", *flags, "--threshold", 1).returncode == 0
    (line,) = read_rows(tmp_path / "run" / "diagnosis.jsonl")
    assert kept_text(line).strip() == "The shelf has 11 * 14 = 154 jars." and line["difficulty"] == 0.2

    student, rows = ROOT / "tests/stored/probe-1/reader", write_rows(rows, unlabelled(lab_rows("plugin", 40, 0)))
    loop = (
        "--model",
        student,
        "--reader",
        student,
        "--rounds",
        1,
        "--trainer",
        "max_steps=2",
        "--set",
        "synthesised=0",
    )
    done = cli("evolve", rows, "--out", tmp_path / "loop", *loop, "--set", "max_new_tokens=64", *flags)
    assert done.returncode == 0, done.stderr
    lines = read_rows(tmp_path / "loop" / "curation" / "diagnosis.jsonl")
    assert any(step.get("why") == "kept by echoes" for line in lines for step in line["steps"])


def test_an_installed_package_that_cannot_be_imported_is_named(tmp_path, monkeypatch):
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[econreason]\nbroken = no_such_module\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = cli("curate", write_rows(tmp_path / "rows.jsonl", [shelf(0)]), "--out", tmp_path / "run")
    assert done.returncode == 2 and "(package broken) failed: ModuleNotFoundError" in done.stderr


def test_an_outcome_plugin_decides_what_holds(tmp_path, plugin):
    plugin("register_outcomes", "keeps", lambda t, removed, c: Verdict(0 not in removed, "it opens", frozenset([0])))
    (line,) = econreason.curate([shelf(0)], tmp_path, outcome="keeps", progress=False).lines()
    assert line["steps"][0]["why"] == "restored, because it opens" and line["status"] == "compressed"


def test_an_outcome_cannot_change_observations_without_dropping_a_turn(tmp_path, plugin):
    def outcome(*_):
        return Verdict(True)

    outcome.revise = lambda trajectory: econreason.Revision(observations={0: "other"})
    plugin("register_outcomes", "mine", outcome)
    with pytest.raises(PluginError, match=r"'mine'.*without dropping"):
        econreason.curate([shelf(0)], tmp_path, outcome="mine", progress=False)


def test_a_compressor_plugin_sets_the_order_of_the_cuts(tmp_path, plugin):
    plugin("register_compressors", "last", lambda diagnosis, context: [econreason.Edit(frozenset([5]))])
    (row,) = econreason.curate([shelf(0)], tmp_path, compressor="last", threshold=0.3, progress=False).rows()
    assert "Let me check" in row["output"] and "Once more" not in row["output"]


def test_a_format_plugin_is_asked_before_the_built_ins(tmp_path, plugin):
    def piped(row, layout):
        builder = Builder(root := Node(row), layout)
        builder.think(root.get("output"), 0, row["output"].index("|"))
        builder.add("response", row["output"].partition("|")[2])
        return builder.finish(row["question"])

    plugin("register_formats", "piped", piped)
    row = {"question": "6 rows of 14?", "output": "6 * 14 = 84.\n\nAgain, 6 * 14 = 84.|84"}
    assert list(econreason.curate([row], tmp_path, progress=False).rows()) == [row | {"output": "6 * 14 = 84.|84"}]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import no_such_module", "mine.py.*No module named"),
        ("def register_detectors(register): pass", "mine.py.*registers nothing"),
        (FILE.replace('register("hmm"', 'register("chain"'), "mine.py.*same name as the detector 'chain'"),
        (FILE.replace("register_detectors", "register_detector"), "mine.py.*unknown hook"),
    ],
)
def test_a_plugin_that_cannot_load_is_named(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(PluginError, match=message):
        econreason.plugins([tmp_path / "mine.py"])


@pytest.mark.parametrize(
    ("kind", "function", "message"),
    [
        ("detector", lambda t, c: [0.1], "gave 1 values for 6 thoughts"),
        ("detector", lambda t, c: None, "gave a NoneType"),
        ("detector", lambda t, c: [float("nan")] * 6, "a number from 0 to 1"),
        ("detector", lambda t, c: [Finding(0.1, "useful")] * 6, "the label 'useful'"),
        ("detector", lambda t, c: [Finding(0.1, uses=(99,))] * 6, "indices"),
        ("detector", lambda t, c: 1 / 0, "ZeroDivisionError"),
        ("compressor", lambda d, c: [{1}], "a list of Edits"),
        ("compressor", lambda d, c: [econreason.Edit(frozenset({6}))], "indices of thoughts"),
        ("difficulty", lambda t, c: 7, "from 0 to 1"),
        ("outcome", lambda t, r, c: True, "not a Verdict"),
    ],
)
def test_a_plugin_that_breaks_its_contract_stops_the_run(tmp_path, plugin, kind, function, message):
    plugin(HOOKS[kind], "mine", function)
    with pytest.raises(PluginError, match=f"the {kind} 'mine'.*{message}"):
        econreason.curate([shelf(0)], tmp_path, progress=False, **{kind: "mine"})
    assert not (tmp_path / "curated.jsonl").exists()


@pytest.mark.parametrize("hook", [name for name, value in vars(hookspecs).items() if hasattr(value, "econreason_spec")])
def test_every_hook_is_called_documented_and_tested(hook):
    assert hook in HOOKS.values() and getattr(hookspecs, hook).__doc__
    assert f"| `{hook}` |" in (ROOT / "nbs/guides/plugins.ipynb").read_text(encoding="utf-8")
    assert f'plugin("{hook}", ' in Path(__file__).read_text(encoding="utf-8")
