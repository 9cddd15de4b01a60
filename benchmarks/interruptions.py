"""Kill `curate` at twenty random moments, then fill its disk, and compare the files with those of a clean run.

    python benchmarks/interruptions.py INPUT [FOLDER ON A SMALL DISK]

The small disk, such as a tmpfs of a few MB, is filled with one file, which is then deleted bit by bit.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from measure import COMMAND


def curate(source: str, folder: Path, seconds: float | None = None) -> int | None:
    "The exit status, or None if the run was killed."
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            [COMMAND, "curate", source, "--out", folder], capture_output=True, text=True, timeout=seconds
        )
        if done.returncode not in (0, 2) or "Traceback" in done.stderr:
            raise SystemExit(done.stderr)
        return done.returncode
    return None


def same(folder: Path, clean: Path) -> bool:
    return all(
        (folder / name).read_bytes() == (clean / name).read_bytes() for name in ("curated.jsonl", "diagnosis.jsonl")
    )


def main(source: str, small: str = "") -> None:
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        clean, started = Path(scratch, "clean"), time.perf_counter()
        curate(source, clean)
        span, kills, results = (time.perf_counter() - started) * 0.6, 0, list[bool]()
        while kills < 20:
            folder = Path(scratch, str(len(results)))
            while curate(source, folder, chance.uniform(0, span) if kills < 20 else None) is None:
                kills += 1
            results.append(same(folder, clean))
        print(f"{kills} kills over {len(results)} runs; {sum(results)} ended in the clean run's bytes", flush=True)
        if small:
            filler, failures = Path(small, "filler"), 0
            filler.write_bytes(bytes(shutil.disk_usage(small).free - 150_000))
            while curate(source, Path(small, "run")):
                failures += 1
                os.truncate(filler, filler.stat().st_size - 400_000)
            print(f"disk full {failures} times; the clean run's bytes: {same(Path(small, 'run'), clean)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
