"""Peak memory of `curate` on the longest trace of a file, and on one of 36,000 tokens.

    python benchmarks/memory.py INPUT

The second is the longest trace with the reasoning of the next longest ones put before its own.
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import measured
from transformers import AutoTokenizer

import econreason
from econreason.runs.outputs import Run
from econreason.settings import Settings


def main(source: str) -> None:
    rows = []
    for line in econreason.inspect(source):
        parts = {
            kind: "".join(s["text"] for s in line["steps"] if s["kind"] == kind) for kind in ("thought", "response")
        }
        rows.append({"problem": line["problem"], "reasoning": parts["thought"], "response": parts["response"]})
    longest, *others = sorted(rows, key=lambda row: -len(row["reasoning"]))
    tokenizer = AutoTokenizer.from_pretrained(Settings.reader)
    own, more = (
        tokenizer.encode(text, verbose=False)
        for text in (longest["reasoning"], "\n\n".join(r["reasoning"] for r in others[:9]))
    )
    longer = longest | {"reasoning": f"{tokenizer.decode(more[: max(0, 36_000 - len(own))])}\n\n{longest['reasoning']}"}
    for row in (longest, longer):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "row.json").write_text(json.dumps(row))
            seconds, peak = measured("curate", Path(folder, "row.json"), "--out", Path(folder, "run"))
            (line,) = Run(Path(folder, "run")).lines()
        tokens = "{before:,} -> {after:,} tokens".format(**line["tokens"])
        print(f"{tokens}, {line['status']} {line['detail'] or ''}: {peak:,.0f} MB, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
