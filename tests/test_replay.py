"""`curate --outcome replay`."""

from random import Random

import pytest
from conftest import READER, read_rows, shelf
from hypothesis import given, settings
from hypothesis import strategies as st

import econreason
from econreason.errors import UsageError
from econreason.worlds.classics import CLASSICS, classic
from econreason.worlds.episodes import Move, following, play
from econreason.worlds.games import WorldGame
from econreason.worlds.model import problem_text
from econreason.worlds.narration import Narrator
from econreason.worlds.pddl import read_domain, read_problem
from econreason.worlds.planner import solve
from econreason.worlds.plans import shortened, useless
from econreason.worlds.simulation import World

PROBLEM = """(define (problem p) (:domain gripper) (:objects hall yard - room ball cube - ball claw hook - gripper)
  (:init (robot-in hall) (in ball hall) (in cube hall) (free claw) (free hook)) (:goal (in ball yard)))"""
DOMAIN = read_domain(CLASSICS["gripper"][0])
WORLD = World(DOMAIN, read_problem(PROBLEM, DOMAIN))
GRAB, GO, RELEASE = "grab ball in hall with claw", "go from hall to yard", "release ball in yard from claw"


def row(*moves):
    moves = [move if isinstance(move, Move) else Move(move) for move in moves]
    episode = play(WorldGame(Narrator(WORLD)), following(moves), 30)
    return {
        "messages": episode.messages(),
        "world": {"domain": DOMAIN.text, "problem": problem_text(WORLD.problem, DOMAIN)},
    }


def curate(rows, folder, **options):
    return econreason.curate(rows, folder, outcome="replay", progress=False, **options)


def test_useless_turns_go_and_observations_are_fresh(tmp_path):
    clean = row(GRAB, GO, RELEASE)
    rows = [
        clean,
        row("fly", GRAB, "check valid actions", RELEASE, GO, RELEASE),
        row(GO, "go from yard to hall", GRAB, GO, RELEASE),
        row("grab cube in hall with hook", GRAB, "release cube in hall from hook", GO, RELEASE),
        row("grab cube in hall with hook", GRAB, GO, RELEASE),
        row(GRAB, GO),
        shelf(0),
    ]
    run = curate(rows, tmp_path)
    lines = list(run.lines())
    assert list(run.rows()) == [clean] * 5
    assert [line["status"] for line in lines] == ["kept", *["compressed"] * 4, "incorrect", "rejected"]
    assert lines[1]["steps"][0]["dropped"] == "not a valid action" and not lines[1]["steps"][0]["kept"]
    assert run.summary["actions"] == {"before": 23, "after": 15} and run.summary["reader"] is None
    assert "part of a loop" in (tmp_path / "report.html").read_text()
    exported = (
        read_rows(tmp_path / "export" / "trl-sft" / "train.jsonl") if econreason.export(run, "trl-sft", READER) else []
    )
    assert exported == exported[:3] * 5


def test_thoughts_go_with_their_turn(tmp_path):
    grab = "The ball must get to the yard, so I pick it up."
    rows = [row(Move("fly", "Perhaps I can fly."), Move(GRAB, f"That did not work. {grab}"), GO, RELEASE)]
    run = curate(rows, tmp_path / "a")
    assert list(run.rows()) == [row(Move(GRAB, grab), GO, RELEASE)]
    (line,) = run.lines()
    assert line["tokens"]["before"] > line["tokens"]["after"] > 0 and line["economy"]["after"] == 1
    econreason.export(run, "trl-sft", READER)
    assert "fly" not in (tmp_path / "a" / "export" / "trl-sft" / "train.jsonl").read_text()


def test_a_turn_stays_if_a_later_thought_rests_on_it(tmp_path):
    opening = [Move("fly", "The trip takes 17 + 25 = 42 seconds."), Move(GRAB, "With 42 seconds there is time.")]
    run = curate([row(*opening, "dance", GO, RELEASE)], tmp_path)
    assert list(run.rows()) == [row(*opening, GO, RELEASE)]


def test_a_closing_word_stays(tmp_path):
    rows = [row("fly", GRAB, GO, RELEASE), row(GRAB, GO, RELEASE)]
    for each in rows:
        each["messages"].append({"role": "assistant", "content": "All done."})
    assert list(curate(rows[:1], tmp_path).rows()) == rows[1:]


def test_actions_stay_without_replay(tmp_path):
    rows = [row("fly", GRAB, GO, RELEASE)]
    assert list(econreason.curate(rows, tmp_path, progress=False).rows()) == rows


def test_rows_without_a_world_are_refused(tmp_path):
    with pytest.raises(UsageError, match="needs the field world"):
        curate([shelf(0)], tmp_path)


def test_plan_length_is_the_difficulty_of_world_rows(reasoned, tmp_path):
    rows = sorted(
        (each for each in read_rows(reasoned) if each["domain"] == "gripper"),
        key=lambda each: len(each["world"]["plan"]),
    )
    rows = [rows[0], next(each for each in rows if len(each["world"]["plan"]) > len(rows[0]["world"]["plan"]))]
    run = curate(rows, tmp_path)
    assert run.summary["difficulty"] == "plan-length" and [line["difficulty"] for line in run.lines()] == [0.25, 0.75]


@settings(max_examples=25)
@given(st.sampled_from(sorted(CLASSICS)), st.integers(0, 999))
def test_what_is_left_wins_and_has_nothing_to_spare(name, seed):
    from dataclasses import replace

    world, random, walk = classic(name, 2, seed), Random(seed), []
    for _ in range(8):
        walk.append(random.choice(world.applicable(world.states(walk)[-1])))
    rest = solve(World(world.domain, replace(world.problem, init=world.states(walk)[-1])), optimal=False).plan
    left = shortened(world, [*walk, *rest])
    assert world.solved_by(left) and useless(world, left) == {}
    assert not any(world.solved_by(left[:at] + left[at + 1 :]) for at in range(len(left)))
