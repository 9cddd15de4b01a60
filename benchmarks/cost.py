"""A whole `curate` run against one plain forward pass of the reader, and against `ablation`.

    python benchmarks/cost.py INPUT [ROWS] [ROWS FOR ABLATION]

The model is loaded and warm before any clock starts. Run it on an idle machine.
"""

import sys
import tempfile
import time
from itertools import islice
from typing import Any

import torch

import econreason
from econreason.formats.sources import open_source
from econreason.models.context import Context
from econreason.models.passage import passage
from econreason.runs.lines import from_line
from econreason.settings import Settings


def curated(rows: list[Any], detector: str) -> tuple[float, int, list[str]]:
    "Seconds, tokens through the model, and the text of each trace that was scored."
    reader = Context().reader
    with tempfile.TemporaryDirectory() as folder:
        tokens, started = reader.tokens_read, time.perf_counter()
        run = econreason.curate(rows, folder, detector=detector, progress=False)
        seconds = time.perf_counter() - started
        scored = (from_line(line).diagnosis for line in run.lines())
        return seconds, reader.tokens_read - tokens, [passage(each.trajectory).text for each in scored if each.findings]


@torch.inference_mode()
def plain(texts: list[str]) -> tuple[float, int]:
    "Seconds and tokens for `model(ids)` on each text."
    reader, tokens, started = Context().reader, 0, time.perf_counter()
    for text in texts:
        ids = torch.as_tensor(reader.encode(text)[0], device=reader.device)
        reader.model(ids[None], use_cache=False).logits[0, -1, 0].item()
        tokens += len(ids)
    return time.perf_counter() - started, tokens


def main(source: str, count: str = "20", few: str = "3") -> None:
    rows = list(islice(open_source(source, Settings())[1], int(count)))
    plain(["Warm up. " * 200])
    seconds, tokens, texts = curated(rows, "chain")
    base_seconds, base_tokens = plain(texts)
    print(f"{len(texts)} traces, {torch.get_num_threads()} threads, {Context().reader.dtype}")
    print(f"plain pass  {base_seconds:7.1f} s {base_tokens:9,} tokens")
    ratios = f"{seconds / base_seconds:.2f} x time, {tokens / base_tokens:.2f} x tokens"
    print(f"curate      {seconds:7.1f} s {tokens:9,} tokens  {ratios}")
    if int(few):
        (_, ours, _), (_, theirs, _) = (curated(rows[: int(few)], detector) for detector in ("chain", "ablation"))
        print(f"first {few} rows: chain {ours:,} tokens, ablation {theirs:,}: {theirs / ours:.1f} x")


if __name__ == "__main__":
    main(*sys.argv[1:])
