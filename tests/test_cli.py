import configparser
import json
import subprocess
import sys
from dataclasses import fields

import pytest
from conftest import ROOT, cli, read_rows, shelf, write_rows

from econreason.settings import Settings, load_settings


def test_every_row_gets_its_line_and_no_metadata_leaks(tmp_path):
    rows = [
        shelf(0, api_key="sk-private"),
        shelf(1, answer=1, api_key="sk-private"),
        {"instruction": "Hi", "output": "Hello"},
    ]
    source = write_rows(tmp_path / "rows.jsonl", rows)
    source.write_bytes(
        before := source.read_bytes()
        + b'{"api_key": "sk-private", "cut\n'
        + json.dumps(shelf(2, question="\ud83d 13 rows of 14?")).encode()
    )
    done = cli("curate", source, "--out", tmp_path / "run")
    assert done.returncode == 0 and "1 with no reasoning" in done.stdout and source.read_bytes() == before
    lines = read_rows(tmp_path / "run/diagnosis.jsonl")
    assert [(line["row"], line["status"]) for line in lines] == list(
        enumerate(["compressed", "incorrect", "kept", "rejected", "compressed"])
    )
    assert lines[1]["reason"] == "wrong answer: 168 is not 1" and "not valid JSON" in lines[3]["reason"]
    curated = read_rows(tmp_path / "run/curated.jsonl")
    assert curated[0]["api_key"] == "sk-private" and curated[1] == rows[2] and curated[2]["question"][0] == "\ud83d"
    assert [file.name for file in (tmp_path / "run").iterdir() if b"sk-private" in file.read_bytes()] == [
        "curated.jsonl"
    ]
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert summary["rows"] == {"kept": 1, "compressed": 2, "gated": 0, "incorrect": 1, "rejected": 1}
    assert summary["tokens"] == {when: sum(line["tokens"][when] for line in lines) for when in ("before", "after")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("curate missing.jsonl --out run", "no JSON, JSONL, CSV or parquet file at missing.jsonl"),
        ("curate rows.jsonl", "--out"),
        ("curate rows.jsonl --out run --threshold 2", "threshold must be from 0 to 1"),
        ("curate rows.jsonl --out run --threshold 0.5 --keep 0.5", "not both"),
        ("curate rows.jsonl --out run --detector nope", "choose from chain, ablation"),
        ("curate rows.jsonl --out run --outcome rollout", "--generator"),
        ("curate rows.jsonl --out run --set tolerence=1", "did you mean 'tolerance'"),
        ("curate rows.jsonl --out run --server http://me:sk-private@localhost/v1", "no key or password"),
        ("curate rows.jsonl --out run --trace nope", "no row can be read"),
        ("curate rows.jsonl --out .", "not an econreason run"),
        ("inspect rows.jsonl --limit x", "--limit"),
        ("export . --to trl-sft --tokenizer none", "not a finished econreason run"),
    ],
)
def test_a_bad_call_gives_status_2_and_one_line(tmp_path, arguments, message):
    write_rows(tmp_path / "rows.jsonl", [shelf(0)])
    done = cli(*arguments.split(), cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and done.stderr.count("\n") == 1
    assert "sk-private" not in done.stderr


def test_inspect_prints_text_as_text(tmp_path):
    source = write_rows(tmp_path / "rows.jsonl", [shelf(0, question="[red]\x1b[2J jars?")])
    assert r"[red]\x1b[2J jars?" in cli("inspect", source).stdout
    line = json.loads(cli("inspect", source, "--json").stdout)
    assert (line["row"], line["status"], line["reason"], line["gold"]) == (0, "ok", None, "154")
    assert line["steps"][0] == {"kind": "thought", "text": "Hmm, okay. "}


def test_work_without_a_model_imports_no_torch():
    code = "import sys, econreason.cli, econreason as e; e.plugins(); list(e.inspect('examples'))"
    code += "; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "False\n"


def test_settings_ini_lists_every_default():
    parser = configparser.ConfigParser()
    parser.read(ROOT / "settings.ini")
    assert list(parser["econreason"]) == [field.name for field in fields(Settings)]
    assert load_settings(ROOT / "settings.ini") == Settings()


def test_flags_override_the_file_and_another_tools_file_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "settings.ini").write_text("[DEFAULT]\nlib_name = other\n")
    assert load_settings() == Settings()
    (tmp_path / "settings.ini").write_text("[econreason]\r\nKeep = 0.5  # half\r\nbeta = 0\r\n", encoding="utf-8-sig")
    assert load_settings() == Settings(keep=0.5, beta=0)
    assert load_settings(threshold=0.7) == Settings(threshold=0.7, beta=0)
