"""The planner and the simulator against results that others published. Each disagreement is printed."""

import argparse
import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from econreason.worlds.model import Action
from econreason.worlds.pddl import read_domain, read_problem
from econreason.worlds.planner import solve
from econreason.worlds.plans import useless
from econreason.worlds.simulation import World
from econreason.worlds.syntax import expressions, written

Comparisons = Iterator[tuple[str, object, object]]


def load(domain_text: str, problem_text: str) -> World:
    domain = read_domain(domain_text)
    return World(domain, read_problem(problem_text, domain))


def acpbench(folder: Path, task: str) -> Iterator[tuple[str, World, dict[str, Any]]]:
    for nth, row in enumerate(
        json.loads(gzip.decompress((folder / "acpbench" / f"{task}.test.gen.json.gz").read_bytes()))
    ):
        world = load(row["PDDL_domain"], row["PDDL_problem"])
        yield f"{nth} ({world.domain.name})", world, row


def quoted(row: dict[str, Any]) -> list[Action]:
    return expressions(row["question"].split('"')[1])


def lower(texts: Iterable[str]) -> list[str]:
    return sorted({written(expressions(text)[0]) for text in texts})


def agentboard(folder: Path) -> Comparisons:
    folder /= "agentboard"
    for each in json.loads((folder / "optimal-lengths.json").read_text())["problems"]:
        if each["optimal_length"] is not None:
            world = load((folder / f"{each['domain']}.pddl").read_text(), (folder / each["problem"]).read_text())
            yield each["problem"], len(solve(world).plan), each["optimal_length"]


def planbench(folder: Path) -> Comparisons:
    for row in map(json.loads, (folder / "planbench" / "problems.jsonl").read_text().splitlines()):
        world = load((folder / "planbench" / "domain.pddl").read_text(), row["problem"])
        yield row["instance_id"], len(solve(world).plan), row["optimal_length"]


def applicable(folder: Path) -> Comparisons:
    for name, world, row in acpbench(folder, "app"):
        yield name, sorted(map(written, world.applicable(world.start))), lower(row["answer"])


def effects(folder: Path) -> Comparisons:
    "The action is given in English. Each applicable action with the most objects in common with it may be the one."
    for name, world, row in acpbench(folder, "prog"):
        words = set(re.findall(r"[\w-]+", row["question"].split('"')[1].lower())) & world.kinds.keys()
        overlap = {action: len(words.intersection(action[1:])) for action in world.applicable(world.start)}
        states = [
            world.after(world.start, action) or world.start
            for action in overlap
            if overlap[action] == max(overlap.values())
        ]
        ours = [[sorted(map(written, part)) for part in (state - world.start, world.start - state)] for state in states]
        theirs = [lower(row["answer"][sign]) for sign in ("pos", "neg")]
        yield name, theirs if theirs in ours else ours, theirs


def first_failure(folder: Path) -> Comparisons:
    for name, world, row in acpbench(folder, "val"):
        yield name, len(world.states(quoted(row))) - 1, row["answer"]


def removable(folder: Path) -> Comparisons:
    "Every single action and pair of neighbours that the plan can do without."
    for name, world, row in acpbench(folder, "just"):
        plan, ours = quoted(row), set[tuple[str, ...]]()
        for at, action in enumerate(plan):
            if world.solved_by(plan[:at] + plan[at + 1 :]):
                ours.add((written(action), str(plan[: at + 1].count(action))))
            if at + 1 < len(plan) and world.solved_by(plan[:at] + plan[at + 2 :]):
                ours.add((written(action), written(plan[at + 1]), "-1"))
        theirs = {tuple(part.lower() for part in entry) for entry in row["answer"]}
        yield name, sorted(ours & theirs), sorted(theirs)


def replay_drops(folder: Path) -> Comparisons:
    "Replay shortens the plan by at least a listed removal, and what is left wins and has nothing more to drop."
    for name, world, row in acpbench(folder, "just"):
        gone = useless(world, plan := quoted(row)) or {}
        left = [action for at, action in enumerate(plan) if at not in gone]
        listed = {entry[0].lower() for entry in row["answer"]} & {written(plan[at]) for at in gone}
        yield name, (bool(listed), useless(world, left)), (True, {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("planning", type=Path, help="the folder with agentboard/, planbench/ and acpbench/")
    folder = parser.parse_args().planning
    for check in (planbench, applicable, effects, first_failure, removable, replay_drops, agentboard):
        counts = Counter[bool]()
        for name, ours, theirs in check(folder):
            counts[ours == theirs] += 1
            if ours != theirs:
                print(f"  {check.__name__} {name}: ours {ours!s:.400}, theirs {theirs!s:.400}")
        print(f"{check.__name__}: {counts[True]} of {counts.total()}", flush=True)


if __name__ == "__main__":
    main()
