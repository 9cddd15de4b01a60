"""Compares ways to shorten traces, and writes a Markdown file for each part. Run it again to carry on."""

import argparse
from pathlib import Path

from bench import CHAIN, METHODS, Bench, Method
from damage import damage
from ranking import ranking
from speed import speed
from students import students

from econreason import UsageError

PARTS = {"speed": speed, "damage": damage, "ranking": ranking, "students": students}


def main() -> None:
    parser = argparse.ArgumentParser("python benchmarks/compare", description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with data/ and tools/judge_gsm8k.py")
    parser.add_argument("--out", type=Path, default=Path("benchmarks/out/compare"))
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--detector", action="append", default=[], help="a registered detector to add; repeatable")
    parser.add_argument("--plugin", action="append", default=[], type=Path, help="a file that registers one")
    parser.add_argument("--peers", nargs="*", choices=[each.title for each in METHODS[1:]], help="default: all")
    given = parser.parse_args()
    peers = [each for each in METHODS[1:] if given.peers is None or each.title in given.peers]
    added = [Method(name, name, "curate") for name in given.detector if name != CHAIN.detector]
    bench = Bench(given.shared, given.out, [CHAIN, *added, *peers], given.plugin)
    try:
        if not (given.shared / "tools" / "judge_gsm8k.py").is_file():
            raise UsageError(f"{given.shared} does not hold the samples")
        for method in bench.methods:
            bench.registry.get("detector", method.detector)
        for part in given.parts:
            tables = []
            for each in PARTS[part](bench):
                print(each, flush=True)
                tables.append(each)
            (given.out / f"{part}.md").write_text("\n".join(tables), encoding="utf-8")
    except UsageError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
