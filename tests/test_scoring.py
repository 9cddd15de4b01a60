"""`score`, and how well `chain` ranks."""

import pytest
from conftest import ROOT, cli, read_rows, shelf, write_rows
from hypothesis import given
from hypothesis import strategies as st

import econreason
from econreason.runs.scoring import auc

LABELLED = ROOT / "examples" / "labelled.jsonl"
LABELS = ["confirmatory", "causal", "confirmatory", "confirmatory", "confirmatory", "confirmatory"]
SCORES = st.lists(st.integers(0, 5), min_size=1, max_size=12)


@given(SCORES, SCORES)
def test_auc_is_the_share_of_pairs_in_order(redundant, needed):
    pairs = [(a > b) + (a == b) / 2 for a in redundant for b in needed]
    assert auc(redundant, needed) == pytest.approx(sum(pairs) / len(pairs))


def test_precision_and_recall_are_those_of_the_verified_labels(tmp_path, plugin):
    plugin("register_detectors", "mine", lambda trajectory, context: [0.1, 0.2, 0.3, 0.3, 0.9, 0.9])
    found = econreason.score([shelf(0, labels=LABELS)], tmp_path, detector="mine", progress=False)
    assert found == {"thoughts": 6, "redundant": 5, "auc": 0.8, "precision": 1, "recall": 0.4}


@pytest.mark.parametrize(
    ("labels", "message"),
    [(None, "each of its 6 thoughts"), (LABELS[1:], "each of its 6 thoughts"), (["spare"] * 6, "the label 'spare'")],
)
def test_labels_that_do_not_fit_are_refused(tmp_path, labels, message):
    done = cli("score", write_rows(tmp_path / "rows.jsonl", [shelf(0, labels=labels)]), "--out", tmp_path / "run")
    assert done.returncode == 2 and "row 0" in done.stderr and message in done.stderr


def test_kept_steps_that_only_announce_or_restate_rank_above_progress(tmp_path):
    scores = {True: [], False: []}
    for row, line in zip(read_rows(LABELLED), econreason.diagnose(LABELLED, tmp_path).lines(), strict=True):
        for label, step in zip(row["labels"], line["steps"], strict=False):
            scores[label != "causal"] += [step["redundancy"]] * (step["label"] == "causal")
    assert auc(scores[True], scores[False]) > 0.7


def test_an_agents_detours_and_rechecks_rank_above_its_plan(reasoned, tmp_path):
    rows = sorted(read_rows(reasoned), key=lambda row: len(str(row["messages"])))[:3]
    found = econreason.score(rows, tmp_path, progress=False)
    assert found["auc"] > 0.8 and found["precision"] > 0.9
