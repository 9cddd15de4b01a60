import pytest
from conftest import ROOT, cli, read_rows, shelf, write_rows

import econreason
from econreason import Finding, PluginError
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


def test_a_cell_plugin_sees_its_changed_globals(tmp_path, plugin):
    for value in (0.25, 0.75):
        cell = {"value": value, "__name__": "__main__"}
        exec("def fixed(trajectory, context): return value", cell)
        plugin("register_difficulty_estimators", "fixed", cell["fixed"])
        (line,) = econreason.diagnose([shelf(0)], tmp_path, difficulty="fixed", progress=False).lines()
        assert line["difficulty"] == value


def test_an_installed_package_is_listed_and_used(tmp_path, monkeypatch):
    (tmp_path / "hesitation.py").write_text(FILE.format(score=1))
    (info := tmp_path / "hesitation-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: hesitation\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[econreason]\nhesitation = hesitation\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    listing = cli("plugins").stdout
    assert "package hesitation Only hesitation is redundant." in listing and "chain" in listing
    rows = write_rows(tmp_path / "rows.jsonl", [shelf(0)])
    assert cli("curate", rows, "--out", tmp_path / "run", "--detector", "hmm", "--threshold", 1).returncode == 0
    assert read_rows(tmp_path / "run/curated.jsonl") == [shelf(0, output=shelf(0)["output"].replace("Hmm, okay. ", ""))]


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


def test_every_hook_is_in_the_guide():
    guide = (ROOT / "nbs/guides/plugins.ipynb").read_text(encoding="utf-8")
    assert [hook for hook in HOOKS.values() if hook not in guide] == []
