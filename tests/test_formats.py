"""Rows of every shape: how they are read, and how cuts go back into them."""

import json

import pytest

import econreason
from econreason.errors import RowError, UsageError
from econreason.formats.editing import rewrite
from econreason.formats.layout import Layout
from econreason.formats.parsing import parse
from econreason.registry import Registry
from econreason.settings import Settings

THINK = "Add them. Hmm. It is 4."
CUT = "Add them. It is 4."
USER = {"role": "user", "content": "2 + 2?"}


def read(row, **settings):
    return parse(row, 0, Layout(Settings(**settings)), Registry())


def said(row):
    return {"messages": [USER, {"role": "assistant", **row}]}


SHAPES = {
    "no opening tag": lambda t: {"question": "2 + 2?", "r1 (v2.0)": f"{t}</think>Four."},
    "other tag": lambda t: {"prompt": "2 + 2?", "output": f"<Thinking>\n{t}\n</Thinking>\nFour."},
    "thought tokens": lambda t: {"problem": "2 + 2?", "x": f"<|begin_of_thought|>{t}<|end_of_thought|>Four."},
    "bare lines": lambda t: {"question": "2 + 2?", "x": f"think\r\n{t}\r\nanswer\r\nFour."},
    "prompt quotes the tags": lambda t: {"prompt": "Use <think> </think>. 2 + 2?", "x": f"<think>{t}</think>Four."},
    "system quotes the tags": lambda t: {"system": "<think>a</think>b", "question": "2 + 2?", "x": f"{t}</think>Four."},
    "messages as the prompt": lambda t: {
        "messages": [*said({"content": "4"})["messages"], USER],
        "response": f"{t}</think>Four.",
    },
    "sibling field": lambda t: {"Problem": "2 + 2?", "REASONING": t, "Response": "Four."},
    "stored twice": lambda t: {"question": "2 + 2?", "reasoning": t, "text": f"<think>{t}</think>Four."},
    "alpaca": lambda t: {"instruction": "Add.", "input": "2 + 2?", "output": f"<think>{t}</think>Four."},
    "openai": lambda t: said({"reasoning_content": t, "content": "Four.", "tool_calls": None}),
    "openai, stored twice": lambda t: said({"reasoning_content": t, "content": f"<think>{t}</think>Four."}),
    "beside messages": lambda t: said({"content": "Four."}) | {"reasoning": t},
    "anthropic": lambda t: said({"content": [{"type": "thinking", "thinking": t}, {"type": "text", "text": "Four."}]}),
    "typed blocks": lambda t: said(
        {"content": [{"type": "reasoning", "value": t}, {"type": "text", "value": "Four."}]}
    ),
    "messages as a string": lambda t: {
        "messages": json.dumps(said({"content": f"<think>{t}</think>Four."})["messages"])
    },
    "bare list": lambda t: said({"content": f"<think>{t}</think>Four."})["messages"],
    "prompt and completion": lambda t: {
        "prompt": [USER],
        "completion": [{"role": "assistant", "content": f"{t}</think>Four."}],
    },
    "sharegpt": lambda t: {
        "conversations": [{"from": "human", "value": "2 + 2?"}, {"from": "gpt", "value": f"<think>{t}</think>Four."}]
    },
    "completion object": lambda t: {
        "query": "2 + 2?",
        "raw": {"choices": [{"message": said({"reasoning": t, "content": "Four."})["messages"][1]}]},
    },
    "responses": lambda t: {
        "input": [USER],
        "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": t}]},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Four."}]},
        ],
    },
    "think tool, doubly encoded": lambda t: {
        "traj": [
            USER,
            {
                "role": "assistant",
                "tool_calls": [{"function": {"name": "think", "arguments": json.dumps(json.dumps({"thought": t}))}}],
            },
            {"role": "tool", "content": ""},
            {"role": "assistant", "content": "Four."},
        ]
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_is_read_and_cut_in_place(shape):
    row = SHAPES[shape](THINK)
    trajectory = read(row)
    assert trajectory.problem.endswith("2 + 2?")
    assert [(step.kind, step.text.strip()) for step in trajectory.steps] == [
        *(("thought", text) for text in ("Add them.", "Hmm.", "It is 4.")),
        ("response", "Four."),
    ]
    assert rewrite(trajectory, {1}) == SHAPES[shape](CUT)
    assert rewrite(trajectory, set()) == row == SHAPES[shape](THINK)


@pytest.mark.parametrize(
    ("row", "kinds"),
    [
        ({"question": "Q", "x": "Look. <search>q</search><information>d</information> Got it.</think>A"}, "taotr"),
        (
            {
                "question": "Q",
                "x": "Thought: Look.\nAction: search[q]\nObservation: d\nThought: Done.\nFinal Answer: A",
            },
            "taotr",
        ),
        ({"question": "Q", "x": "<think>One.</think>A\n<think>Two.</think>B"}, "trtr"),
        ({"question": "Q", "x": "<think>Put it in <think> and </think> tags. Fine.</think>Use `</think>`."}, "ttr"),
        ({"question": "Q", "x": "<think>\n\n</think>A"}, "r"),
        ({"question": "Q", "model_answer": "Work. So 4."}, "tt"),
        ({"instruction": "Q", "output": "Work. So 4."}, "r"),
        (said({"reasoning_content": "Hmm.", "content": "Four.\n</think>"}), "tr"),
        (said({"content": "I will look.", "tool_calls": [{"function": {"name": "f", "arguments": {"a": 1}}}]}), "ra"),
        (said({"content": [{"type": "tool_use", "name": "think", "input": {"thought": "Hmm."}}]}), "t"),
        (
            [
                USER,
                {"role": "assistant", "content": "List.\n```sh\nls\n```"},
                {"role": "user", "content": "<returncode>0</returncode>"},
            ],
            "tao",
        ),
        ({"task": "Q", "trajectory": [{"thought": "List.", "action": "ls", "observation": "a.py"}]}, "tao"),
    ],
)
def test_kinds_of_steps(row, kinds):
    assert "".join(step.kind[0] for step in read(row).steps) == kinds


def test_a_list_is_already_split_and_comes_back_a_list():
    trajectory = read(
        {"q": {"text": "2 + 2?"}, "parts": ["One. Two.", "Hmm.", "So 4."]}, problem="q.text", trace="parts"
    )
    assert [step.text for step in trajectory.steps] == ["One. Two.", "Hmm.", "So 4."]
    assert rewrite(trajectory, {1})["parts"] == ["One. Two.", "So 4."]


def test_only_an_edited_block_loses_its_signature():
    blocks = [{"type": "thinking", "thinking": THINK, "signature": "s"}, {"type": "text", "text": "Four."}]
    trajectory = read(said({"content": blocks}))
    assert rewrite(trajectory, {1})["messages"][1]["content"][0] == {"type": "thinking", "thinking": CUT}
    assert rewrite(trajectory, set())["messages"][1]["content"][0]["signature"] == "s"


def test_an_observation_that_echoes_the_reasoning_is_no_copy():
    row = said({"content": f"<think>{THINK}</think><tool_call>{{}}</tool_call>"})
    row["messages"].append({"role": "tool", "content": THINK})
    assert rewrite(read(row), {1})["messages"][2]["content"] == THINK


@pytest.mark.parametrize(
    ("extra", "gold", "success"),
    [
        ({"answer": 4}, "4", None),
        ({"answer": 0}, "0", None),
        ({"answer": "Add.\n#### 1,000", "solution": "Other."}, "1,000", None),
        ({"answer": [["a", "b"]]}, ("a", "b"), None),
        ({"reward_model": {"ground_truth": "4"}}, "4", None),
        ({"correct": "False"}, None, False),
        ({"reward": 0}, None, False),
        ({"reward": 0.9999999999999998}, None, True),
        ({"reward": 0.4, "answer": None}, None, None),
    ],
)
def test_gold_and_success(extra, gold, success):
    trajectory = read({"question": "Q", "x": "Hmm.</think>4", **extra})
    assert (trajectory.gold, trajectory.success) == (gold, success)


def test_answer_is_the_response_only_when_it_is_prose():
    prose = read({"question": "Q", "reasoning": THINK, "answer": "Two and two together make four."})
    assert (prose.steps[-1].kind, prose.gold) == ("response", None)
    short = read({"question": "Q", "reasoning": THINK, "answer": "4"})
    assert (short.steps[-1].kind, short.gold) == ("thought", "4")


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"question": "Q", "x": "<think>On and on"}, "cut off"),
        ({"question": "Q", "x": "<think>Done.</think> "}, "cut off"),
        ({"question": "Q", "reasoning": "On and", "content": None}, "cut off"),
        (said({"reasoning_content": "On and", "content": ""}), "cut off"),
        ({"choices": [{"finish_reason": "length", "message": {"role": "assistant", "content": "On"}}]}, "cut off"),
        ({"question": None, "x": "Hmm.</think>4"}, "is empty"),
        ({"question": "Q", "output": "Error code: 500 - {'error': 'busy'}"}, "error message"),
        ({"question": "Q", "a": "One.</think>1", "b": "Two.</think>2"}, "--trace with one of 'a', 'b'"),
        ({"q": "What is two and two?", "a": "One.</think>1"}, "--problem with one of 'q'"),
        ({"question": "Q", "generations": ["One.</think>1", "Two.</think>2"]}, "--trace generations.0"),
        ({"question": "Q", "reasoning": "Go. " * 10_001, "response": "4"}, "limit of 10,000 steps"),
        (7, "neither an object"),
    ],
)
def test_an_unreadable_row_says_why(row, reason):
    with pytest.raises(RowError, match=reason):
        read(row)


def test_a_row_without_its_closing_tag_is_judged_by_the_habit_of_its_file():
    def last(opening):
        rows = [{"question": "Q", "x": f"{opening}Hmm.</think>4"}] * 3 + [{"question": "Q", "x": "It is"}]
        return list(econreason.inspect(rows))[-1]

    assert last("")["reason"].startswith("cut off")
    assert last("<think>")["steps"] == [{"kind": "response", "text": "It is"}]


def test_a_row_without_the_problem_that_the_others_have_is_rejected():
    rows = [{"question": "Q", "x": "Hmm.</think>4"}] * 2 + [{"x": "Hmm.</think>4"}]
    assert [line["status"] for line in econreason.inspect(rows)] == ["ok", "ok", "rejected"]
    assert [line["status"] for line in econreason.inspect(rows[2:])] == ["ok"]


def test_limits_cost_one_row_each():
    deep = json.loads('{"a":' * 70 + "1" + "}" * 70)
    good = SHAPES["openai"](THINK)
    lines = list(econreason.inspect([good | {"meta": deep}, good | {"meta": "x" * 4_000_001}, good]))
    assert [line["status"] for line in lines] == ["rejected", "rejected", "ok"]
    assert "64 levels" in lines[0]["reason"] and "4,000,000 characters" in lines[1]["reason"]


def test_a_flag_that_names_no_field_lists_the_fields():
    with pytest.raises(UsageError, match=r"no field 'nope' for --trace; the row has 'question', 'x'"):
        list(econreason.inspect([{"question": "Q", "x": "Hmm.</think>4"}], trace="nope"))
