"""What must survive a cut, with the real reader."""

import json

import pytest
from conftest import EXAMPLES, kept_text, read_rows, shelf, trace
from hypothesis import given, settings
from hypothesis import strategies as st

import econreason
from econreason import Edit, Finding
from econreason.curation.cuts import cuts
from econreason.diagnosis.stage import diagnose_trajectory
from econreason.formats.layout import Layout
from econreason.formats.parsing import parse
from econreason.models.context import Context
from econreason.outcomes.support import Support
from econreason.records import Diagnosis
from econreason.registry import Registry

PROBLEM = "A shelf has 17 rows of 23 jars. 48 jars are sold. How many are left?"
SOURCE, USE = "The shelf has 17 * 23 = 391 jars.", "Then 391 - 48 = 343 are left."
FILLERS = ["Hmm.", "Let me think.", "I am sure about 391."]


def curated(rows, folder, **options):
    return list(econreason.curate(rows, folder, progress=False, **options).lines())


def causal(trajectory):
    diagnosis = diagnose_trajectory(trajectory, Context())
    assert not diagnosis.unverified
    return "".join(trajectory.steps[i].text for i, found in diagnosis.findings.items() if found.label == "causal")


@pytest.mark.parametrize(
    ("name", "survives", "goes"),
    [
        ("ferry", ["14 * 35 = 490", "490 * 6 = 2940", "2940 - 820 = 2120"], ["round trip", "another way"]),
        ("orchard", ["= 412", "I slipped", "432 - 72 = 360", "16200 / 20 = 810"], ["recap"]),
        ("tickets", ["Let a be", "14(260 - c)", "5c = 630"], ["elimination"]),
        ("radical", ["x^2 - x - 12 = 0", "so it is extraneous"], ["picture the graphs"]),
        (
            "guards",
            ["Suppose the north guard lies", "Contradiction.", "this case is consistent"],
            ["check each statement"],
        ),
        ("shelf", ["must be at the right end", "form a block", "which is forbidden"], ["check the clues"]),
        ("intervals", ["better to sort", "there is a bug", "an empty list", "merely touch"], ["example again"]),
        ("window", ["A sliding window", "That's a bug", "The fix is", "the empty string"], ["think again"]),
        (
            "isqrt",
            ["Binary search on", "loops forever", "round the midpoint up instead", "n is 0", "n = 1?"],
            ["n = 24"],
        ),
        ("水池", ["28 + 17 = 45", "45 - 5 = 40", "720 ÷ 40 = 18"], ["换一种方法"]),
        ("鸡兔", ["设兔有x只", "2x = 36"], ["假设法"]),
        ("freight", ["look up the order", "12 * 7.5 = 90", "too late", "90 * 1.6 = 144"], ["think again"]),
    ],
)
def test_a_bundled_trace_keeps_its_derivation_and_loses_its_rechecks(demo, name, survives, goes):
    (line,) = [line for line, row in zip(demo.lines(), read_rows(EXAMPLES), strict=True) if row["id"] == name]
    text = kept_text(line)
    assert line["status"] == "compressed" and line["economy"]["after"] >= line["threshold"] > line["economy"]["before"]
    assert [part for part in survives if part not in text] == [] == [part for part in goes if part in text]


def test_only_the_reasoning_changes(demo):
    for before, after, line in zip(read_rows(EXAMPLES), demo.rows(), demo.lines(), strict=True):
        pairs = list(zip(before.get("messages", [before]), after.get("messages", [after]), strict=True))
        field = "reasoning_content" if "messages" in before else "reasoning"
        assert all(old | {field: ""} == new | {field: ""} for old, new in pairs)
        thoughts = "".join(step["text"] for step in line["steps"] if step["kind"] == "thought")
        assert thoughts == "".join(old.get(field, "") for old, _ in pairs)
        assert "".join("".join(new.get(field, "") for _, new in pairs).split()) == "".join(kept_text(line).split())


@given(
    st.lists(st.sampled_from([SOURCE, *FILLERS]), max_size=6),
    st.lists(st.sets(st.integers(0, 8), min_size=1), max_size=8),
)
def test_no_order_of_edits_removes_both_duplicates(between, edits):
    thoughts = [SOURCE, *between, SOURCE, USE]
    trajectory = trace(PROBLEM, " ".join(thoughts), "343")
    findings = dict.fromkeys(trajectory.thoughts, Finding(1.0, "confirmatory"))
    proposed = [Edit(frozenset(edit).intersection(findings)) for edit in edits]
    removed = set().union(*cuts(Diagnosis(trajectory, findings, {}), proposed))
    assert {SOURCE, USE} <= {text for i, text in enumerate(thoughts) if i not in removed}


@pytest.mark.parametrize("detector", ["chain", "ablation", "group", "attention"])
def test_every_detector_keeps_one_of_two_duplicates(tmp_path, detector):
    row = {"question": PROBLEM, "reasoning": f"Hmm. {SOURCE} {SOURCE} {USE} Let me think. Yes, 343.", "response": "343"}
    (line,) = curated([row], tmp_path, detector=detector, threshold=1)
    assert line["status"] == "compressed" and kept_text(line).count(SOURCE) >= 1 and USE in kept_text(line)
    assert all(0 <= step["redundancy"] <= 1 and step["label"] for step in line["steps"][:-1])


@settings(max_examples=8)
@given(spared=st.sets(st.integers(0, 5), max_size=2))
def test_a_reckless_detector_cannot_break_a_trace(tmp_path_factory, spared):
    @econreason.hookimpl
    def register_detectors(register):
        register("reckless", lambda trajectory, context: [float(i not in spared) for i in trajectory.thoughts])

    row = {
        "question": PROBLEM,
        "reasoning": f"Hmm. {SOURCE} Let me think. {USE} Is that right? Yes, 343.",
        "response": "343",
    }
    econreason.add_plugin(register_detectors)
    try:
        run = econreason.curate([row], tmp_path_factory.mktemp("run"), detector="reckless", threshold=1, progress=False)
    finally:
        econreason.remove_plugin(register_detectors)
    (after,) = run.rows()
    assert SOURCE in after["reasoning"] and USE in after["reasoning"]
    assert ("Is that right?" in after["reasoning"]) == ("Yes, 343." in after["reasoning"])
    assert spared or after == row


def test_marking_everything_redundant_keeps_every_bundled_trace_whole(tmp_path, plugin):
    plugin("register_detectors", "all", lambda t, context: [Finding(1.0, "confirmatory")] * len(t.thoughts))
    run = econreason.curate(EXAMPLES, tmp_path, detector="all", progress=False)
    assert list(run.rows()) == read_rows(EXAMPLES) and run.summary["unverified"] == 12


def test_a_reckless_compressor_gates_the_row_out(tmp_path, plugin):
    plugin("register_compressors", "all", lambda diagnosis, context: [Edit(frozenset(diagnosis.findings))])
    (line,) = curated([shelf(0)], tmp_path, compressor="all")
    assert line["status"] == "gated" and "below the threshold" in line["reason"]


def test_a_failing_outcome_keeps_the_trace_whole(tmp_path, plugin):
    plugin("register_outcomes", "never", lambda *_: econreason.Verdict(False, "it never holds"))
    (line,) = curated([shelf(0)], tmp_path, outcome="never")
    assert (line["status"], line["reason"], line["detail"]) == ("kept", "unverified", "it never holds")
    assert line["economy"] == {"before": None, "after": None}


@pytest.mark.parametrize(
    "reasoning",
    [
        "We get r^2 + 28r = 196. That does not factor.\n\nMaybe it is 14/3. If r = 14/3 it fails. Still, 14/3.",
        "The radius is under 14. I cannot get further.\n\nMaybe the answer is 14/3. I will go with 14/3.",
    ],
)
def test_a_guess_is_kept_whole(tmp_path, reasoning):
    row = {
        "question": "A circle has radius 14. Find the small radius.",
        "reasoning": reasoning,
        "response": r"\boxed{\frac{14}{3}}",
    }
    (line,) = curated([row], tmp_path)
    assert (line["status"], line["reason"], kept_text(line)) == ("kept", "unverified", reasoning)


def test_reasoning_that_ends_in_doubt_keeps_its_doubt():
    reasoning = "The height is 40 / 4 = 10.\n\nThat gives no distance at all.\n\nI am not sure. I will go with 10."
    text = causal(trace("A box has volume 40 and base 4. How far is P from the corner?", reasoning, r"\boxed{10}"))
    assert text.endswith("I am not sure. I will go with 10.")


def test_the_guess_in_the_math_sample_is_seen(data):
    row = json.loads((data / "traces/math-deepseek-r1.json").read_bytes())[43]
    assert Support(trace(row["question"], *row["deepseek-reasoner (question)"].split("</think>"))).guessed


@pytest.mark.parametrize("response", [r"\boxed{6}", r"The speed is 12 / 2 = \boxed{6} mph."])
def test_an_early_coincidence_with_the_answer_does_not_end_the_derivation(response):
    reasoning = "She has walked 4 + 2 = 6 miles.\n\nThat leaves 18 - 6 = 12 miles.\n\n"
    reasoning += "The speed is 12 / 2 = 6 mph.\n\nGood, I am done."
    problem = "Of an 18 mile trail she walks 4 miles, then 2. How fast must she go to finish in 2 hours?"
    text = causal(trace(problem, reasoning, response))
    assert all(part in text for part in ("4 + 2", "18 - 6", "12 / 2")) and "done" not in text


def test_a_denominator_does_not_pass_for_the_answer():
    reasoning = "The rate is 1/6 - 1/10 = 2/30 = 1/15.\n\nThe time is 1 ÷ (1/15) = 15 hours."
    assert "The time" in causal(trace("It fills in 6 hours and drains in 10. How long?", reasoning, r"\boxed{15}"))


def test_a_call_keeps_the_deduction_that_it_rests_on():
    reasoning = "I need a capital.\n\nYoga is old. So it comes from India.\n\nHmm, I wonder.\n\nI will search for "
    row = {
        "question": "What is the capital of the land of yoga?",
        "x": f"{reasoning}<search>India</search><result>Delhi</result></think>Delhi",
    }
    text = causal(parse(row, 0, Layout(), Registry()))
    assert "it comes from India" in text and "I will search for" in text and "I wonder" not in text


@pytest.mark.parametrize(
    ("reasoning", "response"),
    [
        ("First, 5 - 12 = 7. Wait, the sign is wrong. 5 - 12 = -7. Then -7 - 4 = -11.", r"\boxed{-11}"),
        (
            "It drops to 12 - 5 = 7 below, so 3 in the end.\n\nHmm, the sign is wrong.\n\n7 + 4 = 11.",
            r"7 + 4 = \boxed{11}",
        ),
    ],
)
def test_a_slip_in_a_needed_step_keeps_its_retraction(reasoning, response):
    assert "the sign is wrong" in causal(
        trace("It is 5 degrees and falls by 12, then by 4. And now?", reasoning, response)
    )


def test_a_kept_mistake_keeps_its_correction():
    trajectory = trace(
        PROBLEM, "First, 17 * 23 = 381. Wait, that is off. 17 * 23 = 391. Then 391 - 48 = 343.", "391 - 48 = 343"
    )
    assert {1, 2} <= set(Support(trajectory).close([0]))


def test_a_calculation_keeps_the_sentence_that_it_points_back_to():
    reasoning = "Hmm.\n\nThe field has 84 square metres. Half of that is 84 / 2 = 42.\n\nGood."
    assert "The field has" in causal(trace("A field of 84 square metres is halved. Size?", reasoning, r"\boxed{42}"))


def agent(thoughts):
    output = f"Thought: {thoughts}\nAction: open the blue door\nObservation: You are out."
    return parse(
        {"instruction": "Leave. There is a red door, and a blue door.", "output": output}, 0, Layout(), Registry()
    )


def test_an_agent_keeps_its_decision_and_loses_the_recheck():
    recheck = "Wait, can I open the blue door? There is a blue door. Yes, I can open the blue door."
    text = causal(agent(f"I must leave. So I will open the blue door. {recheck}"))
    assert text.strip().endswith("So I will open the blue door.")


def test_an_agent_keeps_reasons_that_follow_the_first_mention_of_its_call():
    text = causal(agent("I could open the blue door. The red one smells of smoke. So I will open the blue door."))
    assert "smells of smoke" in text and "So I will" in text


def test_a_plan_is_kept_up_to_the_draft_that_the_response_gives():
    wrong, right = (
        "1. Open the lid.\n2. Pour the tea.\n3. Boil the water.",
        "1. Open the lid.\n2. Boil the water.\n3. Pour the tea.",
    )
    reasoning = f"Try this:\n{wrong}\n\nThen the tea is cold. So:\n{right}\n\nSo the tea is not cold."
    text = causal(trace("In which order do I make tea?", reasoning, right))
    assert text.strip().endswith(right)
