"""Files as people save them, and the other places that rows come from."""

import csv
import gzip
import io
import json

import datasets
import pyarrow.parquet
import pytest
from conftest import shelf, write_rows

import econreason
from econreason.errors import UsageError

ROWS = [shelf(n, note="naïve\u2028猫") for n in range(3)]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def table(delimiter):
    writer = csv.DictWriter(text := io.StringIO(), ROWS[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(ROWS)
    return text.getvalue()


FILES = {
    "plain.jsonl": JSONL.encode(),
    "bom-crlf-blank.jsonl": ("\n" + JSONL.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
    "really-lines.json": JSONL.encode(),
    "really-an-array.jsonl": json.dumps(ROWS, indent=2).encode(),
    "array.json": json.dumps(ROWS, indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
    "one-item-a-line.json": ("[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]").encode(),
    "wrapped.json": json.dumps({"model": "m", "data": ROWS}).encode(),
    "upper.JSONL": "\n".join(json.dumps({key.upper(): value for key, value in row.items()}) for row in ROWS).encode(),
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
    "comma.csv": table(",").encode(),
    "excel.csv": (table(";") + ";;;\r\n").encode("utf-8-sig"),
    "packed.tsv.gz": gzip.compress(table("\t").encode()),
}


def inspected(source, **settings):
    return list(econreason.inspect(source, **settings))


@pytest.mark.parametrize("name", FILES)
def test_every_way_to_save_the_rows_reads_the_same(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    lines = inspected(tmp_path / name)
    assert lines == inspected(ROWS) and [line["gold"] for line in lines] == ["154", "168", "182"]


def test_an_array_longer_than_the_read_buffer(tmp_path):
    rows = [shelf(n) for n in range(3000)]
    (tmp_path / "big.json").write_text(json.dumps(rows))
    assert [line["gold"] for line in econreason.inspect(tmp_path / "big.json")] == [str(row["answer"]) for row in rows]


def test_folders_globs_datasets_and_generators(tmp_path):
    (tmp_path / "b").mkdir()
    write_rows(tmp_path / "a.jsonl", ROWS[:2])
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS[2:]), tmp_path / "b" / "c.parquet")
    (tmp_path / "README.md").write_text("Not data.")
    for source in (tmp_path, f"{tmp_path}/**/*", datasets.Dataset.from_list(ROWS), iter(ROWS)):
        assert inspected(source) == inspected(ROWS)


def test_a_hub_name_goes_to_the_datasets_library(tmp_path, monkeypatch):
    "Only the address is swapped: the library's own loader streams a local repository."
    write_rows(tmp_path / "test.jsonl", ROWS)
    load = datasets.load_dataset
    monkeypatch.setattr(
        datasets, "load_dataset", lambda name, **options: load({"lab/shelves": str(tmp_path)}[name], **options)
    )
    assert inspected("lab/shelves:test") == inspected(ROWS)
    with pytest.raises(UsageError, match="cannot be read as a Hub dataset"):
        inspected("lab/shelves:train")


@pytest.mark.parametrize("at", [0, 1, 3])
@pytest.mark.parametrize("broken", [b'{"question": "cut', b'{"a": "\xff"}', b"null", b'{"a":' * 50_000])
def test_a_broken_line_costs_that_row_only(tmp_path, at, broken):
    lines = JSONL.encode().splitlines()
    lines.insert(at, broken)
    (tmp_path / "rows.jsonl").write_bytes(b"\n".join(lines))
    assert [line["status"] for line in inspected(tmp_path / "rows.jsonl")] == ["ok"] * at + ["rejected"] + ["ok"] * (
        3 - at
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.jsonl", b"", "no rows"),
        ("cut.json", json.dumps(ROWS, indent=1).encode()[:-40], r"not valid JSON: .*line \d+"),
        ("unclosed.json", json.dumps(ROWS).encode()[:-1], "not valid JSON"),
        ("cut.jsonl.gz", gzip.compress(JSONL.encode())[:-20], "cannot read"),
        ("wide.json", json.dumps(ROWS).encode("utf-16"), "not UTF-8"),
        ("log.txt", b"Question: what?\nThought 1: hmm\n", "not plain-text logs"),
        ("fake.parquet", b"text", "cannot read"),
    ],
)
def test_an_unusable_file_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=message):
        inspected(tmp_path / name)


def test_parquet_comes_back_as_parquet_with_its_schema(tmp_path):
    rows = [row | {"image": b"\xff\x00", "tags": {"a": None}} for row in ROWS]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "in.parquet")
    run = econreason.curate(tmp_path / "in.parquet", tmp_path / "run", progress=False)
    before, after = (
        pyarrow.parquet.read_table(path) for path in (tmp_path / "in.parquet", run.folder / "curated.parquet")
    )
    assert after.schema == before.schema and after.drop("output") == before.drop("output")
    assert after["output"].to_pylist() == [row["output"] for row in run.rows()] != before["output"].to_pylist()
