"""Draws the first row of a run as the README's picture.

make demo && python benchmarks/picture.py demo-run nbs/images/curated.svg
"""

import re
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from econreason.records import COLOURS
from econreason.runs.outputs import Run

COLUMNS, WIDTH, HEIGHT, MARGIN = 104, 7.8, 20, 16


def _piece(text: str, column: int, row: float, colour: str = "none", attributes: str = "") -> str:
    x, y, width = MARGIN + column * WIDTH, MARGIN + row * HEIGHT, len(text) * WIDTH
    return (
        f'<rect x="{x - 1:.0f}" y="{y:.0f}" width="{width + 2:.0f}" height="18" rx="3" fill="{colour}"/>'
        f'<text x="{x:.0f}" y="{y + 13:.0f}" textLength="{width:.0f}" {attributes}>{escape(text)}</text>'
    )


def _laid_out(texts: list[str]) -> Iterator[tuple[int, str, int, float]]:
    "Each text in pieces that fit a line: its position in `texts`, the piece, and its column and row."
    column, row = 0, 0.0
    for nth, text in enumerate(texts):
        rest = text.strip()
        while rest:
            if fit := re.match(rf".{{1,{max(1, COLUMNS - column)}}}(?= |$)", rest):
                yield nth, fit[0], column, row
                column, rest = column + len(fit[0]) + 1, rest[fit.end() :].strip()
            if rest:
                column, row = 0, row + 1
        if text.endswith("\n"):
            column, row = 0, row + 1.3


def picture(line: dict[str, Any]) -> str:
    "An SVG of the problem, and of the thoughts in their labels' colours, with the cuts struck through."
    steps, parts, row = [step for step in line["steps"] if step["kind"] == "thought"], [], 0.0
    for nth, text, column, row in _laid_out([line["problem"] + "\n", *(step["text"] for step in steps)]):
        if not nth:
            parts.append(_piece(text, column, row, attributes='font-weight="bold"'))
        else:
            look = 'class="kept"' if steps[nth - 1]["kept"] else 'text-decoration="line-through" fill="#59636e"'
            parts.append(_piece(text, column, row, COLOURS[steps[nth - 1]["label"]], look))
    parts += [_piece(label, 17 * nth, row + 1.7, colour) for nth, (label, colour) in enumerate(COLOURS.items())]
    total = "{after} of {before} tokens kept".format(**line["tokens"])
    parts.append(_piece(total, COLUMNS - len(total), row + 1.7, attributes='font-weight="bold"'))
    size = f'width="{2 * MARGIN + COLUMNS * WIDTH:.0f}" height="{2 * MARGIN + (row + 2.7) * HEIGHT:.0f}"'
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="13" fill="#1c2430">'
    return "\n".join([frame, f'<rect {size} rx="8" fill="white" stroke="#d5dae1"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(picture(next(Run(Path(sys.argv[1])).lines())), encoding="utf-8")
