import pytest
from conftest import EXAMPLES, shelf

import econreason
from econreason.errors import UsageError


def test_the_threshold_is_a_dial_and_keep_finds_it(demo, tmp_path):
    (tmp_path / "econreason.db").write_bytes((demo.folder / "econreason.db").read_bytes())
    shares = {}
    for name, options in {"none": {"threshold": 0}, "keep": {"keep": 0.8}, "default": {}}.items():
        summary = econreason.curate(EXAMPLES, tmp_path, progress=False, **options).summary
        assert summary["reused"]["diagnose"] == 12
        shares[name] = summary["tokens"]["after"] / summary["tokens"]["before"]
    assert shares["none"] == 1 and shares["keep"] == pytest.approx(0.8, abs=0.03) and shares["default"] < 0.6


def test_groups_go_whole(demo):
    for line in demo.lines():
        fates = {(step["group"], step["kept"]) for step in line["steps"] if step.get("group") is not None}
        assert len(fates) == len(dict(fates)) > 0


def test_a_column_is_ranked_within_each_domain_and_hard_rows_get_the_lower_bar(tmp_path):
    rows = [
        shelf(0, level=level, subject=subject)
        for level, subject in [("Level 5", "a"), (1, "a"), ("hard", "b"), ("easy", "b")]
    ]
    run = econreason.curate(rows, tmp_path, progress=False)
    assert run.summary["difficulty"] == "column"
    assert [(line["difficulty"], line["threshold"]) for line in run.lines()] == [(0.75, 0.875), (0.25, 0.925)] * 2


def test_rows_with_the_same_problem_give_a_pass_rate(tmp_path):
    wrong = shelf(0, output="<think>It is 9.</think>\\boxed{9}")
    run = econreason.curate([shelf(0), wrong, wrong, wrong, shelf(1), shelf(1)], tmp_path, progress=False)
    assert run.summary["difficulty"] == "pass-rate" and run.summary["rows"]["incorrect"] == 3
    assert [line["difficulty"] for line in run.lines()] == [0.75, None, None, None, 0, 0]


def test_a_column_that_no_row_has_is_an_error(tmp_path):
    with pytest.raises(UsageError, match="no row has a difficulty in 'stars'"):
        econreason.curate([shelf(0)], tmp_path, difficulty_column="stars")


def test_merge_alone_leaves_one_confirmation(tmp_path):
    reasoning = "6 * 14 = 84 jars." + "\n\nAgain, 6 * 14 = 84." * 3
    row = {"question": "6 rows of 14 jars?", "reasoning": reasoning, "response": "84"}
    (after,) = econreason.curate([row], tmp_path, compressor="merge", threshold=0.45, progress=False).rows()
    assert after["reasoning"].count("Again") == 1
    assert econreason.curate([row], tmp_path, compressor="merge", progress=False).summary["rows"]["gated"] == 1
