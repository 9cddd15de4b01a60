"""`inspect` on 10,000 and 100,000 rows, and the size of the report for 100,000.

    python benchmarks/scale.py RUN

The rows are the bundled traces, each with its own number in it. The report repeats the lines of a finished run.
"""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measure import measured

from econreason.curation.curve import Curve
from econreason.report.page import page
from econreason.report.tally import Tally
from econreason.runs.outputs import Run

EXAMPLES = Path(__file__).parent.parent / "examples" / "traces.jsonl"


def main(folder: str) -> None:
    examples = EXAMPLES.read_text(encoding="utf-8").splitlines()
    for name, (opening, comma, closing) in {"rows.jsonl": ("", "\n", ""), "rows.json": ("[", ",\n", "]")}.items():
        figures = []
        for count in (10_000, 100_000):
            rows = (
                row.replace('"reasoning": "', f'"reasoning": "Row {n}. ')
                for n, row in enumerate(islice(cycle(examples), count))
            )
            with tempfile.TemporaryDirectory() as scratch:
                Path(scratch, name).write_text(opening + comma.join(rows) + closing, encoding="utf-8")
                figures.append(measured("inspect", Path(scratch, name), "--json"))
        (t1, m1), (t2, m2) = figures
        print(f"{name}: {t1:.1f} s to {t2:.1f} s ({t2 / t1:.1f} x), {m1:.0f} MB to {m2:.0f} MB ({m2 / m1:.2f} x)")
    run, tally, curve = Run(Path(folder)), Tally(), Curve(0.1)
    for n, line in enumerate(islice(cycle(run.lines()), 100_000)):
        tally.add(line | {"row": n})
    curve.add([2, 1], 1, 0)
    print(f"report for 100,000 rows: {len(page(run.summary | tally.totals(), tally, curve).encode()) / 1e6:.2f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
