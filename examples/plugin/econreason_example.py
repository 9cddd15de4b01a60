"""A detector, a compressor and a difficulty estimator. Copy this folder to start your own."""

from econreason import Diagnosis, Edit, Trajectory, hookimpl
from econreason.hookspecs import Register
from econreason.models.context import Context
from econreason.outcomes.terms import content


def echoes(trajectory: Trajectory, context: Context) -> list[float]:
    "A thought is redundant unless it puts values or names together in a new way."
    earlier, scores = list[set[str]](), []
    for i in trajectory.thoughts:
        atoms = set(content(trajectory.steps[i].text).atoms)
        is_new = len(atoms) > 1 and not any(atoms <= other for other in earlier)
        scores.append(0.1 if is_new else 0.9)
        earlier.append(atoms)
    return scores


def latest_first(diagnosis: Diagnosis, context: Context) -> list[Edit]:
    "Cuts from the end backwards, so early exploration is the last to go."
    return [Edit(frozenset([i])) for i in reversed(diagnosis.trajectory.thoughts)]


def quantities(trajectory: Trajectory, context: Context) -> float | None:
    "The more numbers a problem gives, the harder it is."
    count = len(content(trajectory.problem).values)
    return min(1.0, count / 10) if count else None


@hookimpl
def register_detectors(register: Register) -> None:
    register("echoes", echoes)


@hookimpl
def register_compressors(register: Register) -> None:
    register("latest-first", latest_first)


@hookimpl
def register_difficulty_estimators(register: Register) -> None:
    register("quantities", quantities)
