from concurrent.futures import ThreadPoolExecutor

import pytest

from econreason.outcomes import symbolic
from econreason.outcomes.checking import answers_right, check
from econreason.records import Step, Trajectory


@pytest.mark.parametrize(
    ("gold", "response", "right"),
    [
        ("3", r"First \boxed{2}, but really \boxed{3}.", True),
        ("2", r"First \boxed{2}, but really \boxed{3}.", False),
        (r"\frac{1}{2}", r"\boxed{\dfrac{1}{2}}", True),
        (r"\frac12", r"\boxed{0.5}", True),
        ("1000", r"\boxed{\$1,000}", True),
        ("1,000", r"\boxed{1{,}000 \text{ dollars}}", True),
        ("50", r"\boxed{50\%}", True),
        (r"90^\circ", r"\boxed{90}", True),
        ("73", "So there are **73** apples.", True),
        ("73", "So there are **74** apples.", False),
        ("73", "It makes 73, in **2** steps.", None),
        ("18", "答案：18只", True),
        ("18", "Final Answer: 19", False),
        ("-5", r"\boxed{5}", False),
        ("5", r"\boxed{x = 5}", True),
        (r"2\sqrt{2}", r"\boxed{\sqrt{8}}", True),
        (r"2\sqrt{2}", r"\boxed{\sqrt{7}}", False),
        (r"\text{(B)}", r"\boxed{B}", True),
        ("B", r"\boxed{C}", False),
        ("B", r"\boxed{12}", None),
        ("36.36", r"\boxed{\frac{400}{11}}", None),
        ("1500000", r"\boxed{1.5 \text{ million}}", None),
        ("2", r"\boxed{2:00\ \text{pm}}", None),
        ("12345678901234567891", r"\boxed{12345678901234567890}", False),
        ("1.54E+02", r"\boxed{154}", True),
        ("１５４", r"\boxed{154}", True),
        ("1\u00a0274", r"\boxed{1274}", True),
        ("1.274", r"\boxed{1274}", None),
        ("12,5", r"\boxed{12.5}", None),
        ("Paris", "<answer>paris</answer>", True),
        ("Paris", "<answer>The French capital</answer>", None),
        (("NYC", "New York"), "<answer>New York</answer>", True),
        (r"Add them to get $\boxed{7}$.", r"\boxed{7}", True),
        ("4", "```python\nprint(5)\n```", None),
    ],
)
def test_only_a_sure_mismatch_is_wrong(gold, response, right):
    assert answers_right(gold, response) is right


def test_a_success_flag_outranks_the_gold_answer():
    steps = (Step("response", r"\boxed{5}"),)
    assert check(Trajectory("Q", steps, gold="4", success=True)) == (True, None)
    assert check(Trajectory("Q", steps, gold="5", success=False))[0] is False


def test_a_tower_of_powers_is_given_up_on_from_any_thread(monkeypatch):
    monkeypatch.setattr(symbolic, "_SECONDS", 2)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(answers_right, "7x", r"\boxed{9^{9^{9^{9}}} x}").result() is None
    monkeypatch.undo()
    assert answers_right("2x", r"\boxed{x + x}") is True


def test_an_answer_is_never_run(tmp_path):
    assert not symbolic.same_formula("1", f"__import__('pathlib').Path('{tmp_path}/ran').touch()")
    assert not (tmp_path / "ran").exists()
