import pytest
from hypothesis import given
from hypothesis import strategies as st

from econreason.formats.editing import edited
from econreason.formats.splitting import split
from econreason.records import Step

BITS = [
    "So",
    "x",
    "3.5",
    "5!",
    "e.g.",
    ". ",
    "? ",
    "。",
    "好",
    "\n",
    "\n\n",
    "\r\n",
    "  ",
    "$",
    "$$",
    "```",
    "\\[",
    "\\]",
    '"',
    "1. ",
    "- ",
]
texts = st.text() | st.lists(st.sampled_from(BITS), max_size=40).map("".join)


@given(texts)
def test_splitting_loses_no_character(text):
    steps = split(text)
    assert "".join(steps) == text
    assert all(step.strip() for step in steps) or not text.strip()


@given(texts, st.sets(st.integers(0, 20)))
def test_kept_text_is_the_originals_in_order(text, removed):
    steps = [Step("thought", part) for part in split(text)]
    after = edited(steps, removed)
    assert [part.strip() for part in after] == [
        "" if i in removed else step.text.strip() for i, step in enumerate(steps)
    ]
    original = iter(text)
    assert all(character in original for character in "".join(after))


@pytest.mark.parametrize(
    "steps",
    [
        ["We get 5! = 120. ", "It takes 3.5 hours, e.g. on foot. ", "The end"],
        ["Mr. Lee pays $5. ", "Then he pays $6. ", "Is $a. b$ whole? ", "Yes."],
        ["先算总数。", "对吗？", "对！", "好"],
        ["So:\n", "\\[\nx = 1. \n\ny = 2\n\\]\n", "Done."],
        ["$$a. B\n\nc$$\n\n", "Done."],
        ["Code:\n\n", "```python\nx = 1. Y\n\ny = 2\n```\n\n", "Done."],
        ["for x in xs:\n    total += x\n\n    print(x)\n\n", "Done."],
        ["1. Add them. ", "Then halve.\n", "2. Stop.\n", "   - a point\n", "   - another"],
        ['It says "Go left. Then stop." ', "So left.\r\n\r\n", "Done."],
    ],
)
def test_steps_end_where_a_reader_would_end_them(steps):
    assert split("".join(steps)) == steps
