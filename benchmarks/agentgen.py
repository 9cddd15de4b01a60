"""AgentGen's domains, with no model, into optimal trajectories. Every figure is counted again from the file."""

import argparse
import json
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import econreason
from econreason.worlds.games import WorldGame
from econreason.worlds.narration import Narrator
from econreason.worlds.pddl import read_domain, read_problem
from econreason.worlds.plans import has_chain
from econreason.worlds.simulation import World
from econreason.worlds.syntax import expressions

Row = dict[str, Any]


def renamed(row: Row) -> str:
    "The plan, with each object called by the order of its first use."
    names: dict[str, int] = {}
    plan = expressions(" ".join(row["world"]["plan"]))
    return str([(action[0], [names.setdefault(each, len(names)) for each in action[1:]]) for action in plan])


def replayed(row: Row) -> tuple[bool, bool]:
    "Whether the row's own words reach the goal, and whether its plan holds a chain of three."
    domain = read_domain(row["world"]["domain"])
    world = World(domain, read_problem(row["world"]["problem"], domain))
    game = WorldGame(Narrator(world))
    results = [game.step(message["content"].removeprefix("Action: ")) for message in row["messages"][2::2]]
    plan = expressions(" ".join(row["world"]["plan"]))
    return all(each.valid for each in results) and results[-1].won, has_chain(world, plan)


def refereed(row: Row) -> str:
    "What unified-planning's own parser and validator make of the plan."
    from unified_planning.engines import SequentialPlanValidator
    from unified_planning.io import PDDLReader

    reader = PDDLReader()
    try:
        problem = reader.parse_problem_string(row["world"]["domain"], row["world"]["problem"])
    except Exception:
        return "cannot parse"
    plan = reader.parse_plan_string(problem, "\n".join(row["world"]["plan"]))
    return str(SequentialPlanValidator().validate(problem, plan).status.name)


def spread(lengths: list[int]) -> str:
    bins = Counter(min((length - 1) // 3, 5) for length in lengths)
    shares = ", ".join(
        f"{3 * n + 1}{f'-{3 * n + 3}' if n < 5 else '+'}: {bins[n] / len(lengths):.0%}" for n in range(6)
    )
    return f"{len(lengths):,} plans, quartiles {quantiles(lengths)}, longest {max(lengths)}; {shares}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", type=Path, help="AgentGen's sft_data.json")
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    started, library, file = time.monotonic(), given.out / "library", given.out / "trajectories.jsonl"
    print(econreason.worlds_import(given.domains, library))
    print(econreason.worlds_tasks(library, workers=given.workers, progress=False)["refused"])
    print(econreason.worlds_trajectories(library, file, workers=given.workers, progress=False))
    print(f"{time.monotonic() - started:.0f} s", flush=True)

    rows = [json.loads(line) for line in file.read_bytes().splitlines()]
    by_domain = defaultdict(list)
    for row in rows:
        by_domain[row["domain"]].append(row)
    wins, chains = zip(*map(replayed, rows), strict=True)
    print(
        f"{len(rows):,} trajectories from {len(by_domain)} domains,",
        f"at most {max(map(len, by_domain.values()))} from one",
    )
    print(
        f"{len(set(map(renamed, rows))):,} different plans, {sum(wins):,} replay,",
        f"{sum(chains) / len(rows):.1%} hold a chain",
    )
    print("median length", median(len(row["world"]["plan"]) for row in rows))
    for stage in ("seed", "easier", "harder", "all"):
        print(stage, spread([len(row["world"]["plan"]) for row in rows if stage in (row["stage"], "all")]))
    print("unified-planning, on each domain's last row:", Counter(refereed(own[-1]) for own in by_domain.values()))


if __name__ == "__main__":
    main()
