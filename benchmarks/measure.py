"""Time and peak memory of the `econreason` command."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

COMMAND = str(Path(sys.executable).with_name("econreason"))


def measured(*arguments: object) -> tuple[float, float]:
    "Seconds, and the sum of the peak resident MB of the command and of its children. Linux only."
    started, peaks = time.perf_counter(), dict[int, int]()
    with subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):
                for pid in [
                    process.pid,
                    *(child.pid for child in psutil.Process(process.pid).children(recursive=True)),
                ]:
                    peaks[pid] = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
            time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"the command failed with status {process.returncode}")
    return time.perf_counter() - started, sum(peaks.values()) * 1024 / 1e6
