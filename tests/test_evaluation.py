"""Games, agents and `worlds evaluate`."""

import gzip
import json
from importlib.util import find_spec
from pathlib import Path

import pytest
from conftest import READER, cli, read_rows
from test_replay import GO, GRAB, RELEASE, WORLD

import econreason
from econreason.errors import UsageError
from econreason.settings import Settings
from econreason.worlds import evaluation
from econreason.worlds.babyai import BabyAIGame, bot_moves, level
from econreason.worlds.classics import classic
from econreason.worlds.episodes import Move, following, play, read_move
from econreason.worlds.games import WorldGame
from econreason.worlds.narration import Narrator
from econreason.worlds.suites import fixtures


def rates(game, *commands):
    return play(game, following([Move(command) for command in commands]), 30).rates()


def test_agentboards_rules():
    commands = [
        "go from hall to hall",
        "Check valid actions",
        "nonsense",
        "I grab the ball, hall, claw, hook",
        GO,
        RELEASE,
        GRAB,
    ]
    found = rates(WorldGame(Narrator(WORLD)), *commands)
    assert found == {"success": True, "progress": 1, "grounding": 4 / 6, "turns": 6}


def test_progress_never_falls():
    game = WorldGame(Narrator(world := classic("gripper", 2, 0)))
    plan = game.solution(Settings())
    first = next(at for at, command in enumerate(plan) if command.startswith("release"))
    undo = plan[first].replace("release", "grab").replace("from", "with")
    assert rates(game, *plan[: first + 1], undo)["progress"] == 0.5 and world.progress(game.state) == 0


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("Action: go\nObservation: made up\nAction: stop", Move("go")),
        ("Thought: It is far. Action: go", Move("go", "It is far.")),
        ("Action: no\nhmm</think>\n\naction:\n`go`", Move("go", "- Action: no\nhmm")),
        ("<think>Action: go", Move("", "- Action: go")),
        ("", Move("")),
    ],
)
def test_replies(reply, move):
    assert read_move(reply) == move


def test_the_planner_wins_every_built_in_episode_and_chance_does_not(tmp_path):
    assert (
        cli("worlds", "evaluate", "--suite", "pddl,babyai", "--agent", "planner", "--out", tmp_path / "a").returncode
        == 0
    )
    best = json.loads((tmp_path / "a" / "summary.json").read_text())
    chance = econreason.worlds_evaluate("pddl", "random", tmp_path / "b", limit=3, progress=False)
    assert (best["episodes"], best["success"], best["progress"], best["grounding"]) == (80, 1, 1, 1)
    assert chance["episodes"] == 12 and chance["success"] < chance["progress"] < 1


def test_a_model_plays_and_its_episodes_can_be_read(tmp_path):
    options = {"limit": 1, "turns": 3, "max_new_tokens": 12, "temperature": 0, "progress": False}
    assert econreason.worlds_evaluate("gripper", READER, tmp_path, **options)["turns"] == 3
    (line,) = econreason.inspect(tmp_path / "episodes.jsonl")
    assert [step["kind"] for step in line["steps"] if step["kind"] != "thought"] == ["action", "observation"] * 3


def test_an_interrupted_evaluation_carries_on(tmp_path, monkeypatch):
    played, real = [], evaluation.play

    def faulty(*arguments):
        played.append(arguments)
        if len(played) == 4:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(evaluation, "play", faulty)
    with pytest.raises(KeyboardInterrupt):
        econreason.worlds_evaluate("gripper", "random", tmp_path / "a", progress=False)
    econreason.worlds_evaluate("gripper", "random", tmp_path / "a", progress=False)
    assert len(played) == 11
    econreason.worlds_evaluate("gripper", "random", tmp_path / "b", progress=False)
    assert read_rows(tmp_path / "a" / "episodes.jsonl") == read_rows(tmp_path / "b" / "episodes.jsonl")


def test_a_library_is_a_suite_and_its_text_stays_text(tmp_path):
    econreason.worlds_import(
        [{"pddl": WORLD.domain.text, "description": "<script>alert(1)</script>"}], tmp_path / "library"
    )
    econreason.worlds_tasks(tmp_path / "library", tasks=1, progress=False)
    assert econreason.worlds_evaluate(tmp_path / "library", "planner", tmp_path / "out", progress=False)["success"] == 1
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page


def test_an_evaluation_never_replaces_a_curated_run(demo):
    with pytest.raises(UsageError, match="holds a run of curate"):
        econreason.worlds_evaluate("gripper", "planner", demo.folder)


@pytest.mark.parametrize("name", ["BossLevel", "GoToImpUnlock", "KeyCorridorS4R3", "KeyInBox"])
def test_the_bot_fares_as_well_in_text(name):
    game = BabyAIGame(name, 1)
    assert rates(game, *game.solution(Settings()))["success"] == bot_moves(level(name, 1))[1]


def test_a_household_shows_only_what_is_near(data):
    path = data / "planning" / "acpbench" / "nexta.test.gen.json.gz"
    rows = [row for row in json.loads(gzip.decompress(path.read_bytes())) if "alfred" in row["PDDL_domain"][:200]]
    fixture = next(each for each in fixtures(str(path)) if each.domain == "alfred")
    game = fixture.start()
    shut = {fact[1] for fact in game.state if fact[0] == "closed"}
    hidden = [fact for fact in sorted(game.state) if fact[0] == "inreceptacle" and fact[2] in shut]
    _, thing, place = hidden[0]
    assert (
        thing
        not in game.opening() + game.step(f"go to {place}").observation + game.step("check valid actions").observation
    )
    assert thing in game.step(f"open {place}").observation and not game.step("finish").valid
    assert rates(fixture.start(), *fixture.start().solution(Settings()))["success"] and len(rows) == 10


HOME = """(define (problem home) (:domain alfred)
  (:objects agent1 - agent Mug_bar_1 - object MugType - otype Desk_bar_1 Shelf_bar_1 - receptacle
    DeskType ShelfType - rtype loc_bar_0 loc_bar_1 loc_bar_2 - location)
  (:init (atLocation agent1 loc_bar_0) (receptacleAtLocation Desk_bar_1 loc_bar_1)
    (receptacleAtLocation Shelf_bar_1 loc_bar_2)
    (receptacleType Desk_bar_1 DeskType) (receptacleType Shelf_bar_1 ShelfType) (objectType Mug_bar_1 MugType)
    (canContain ShelfType MugType) (canContain DeskType MugType) (pickupable Mug_bar_1)
    (inReceptacle Mug_bar_1 Desk_bar_1) (objectAtLocation Mug_bar_1 loc_bar_1))
  (:goal (and (inReceptacle Mug_bar_1 Shelf_bar_1))))"""


def test_alfworld_plays_a_game_file(tmp_path):
    if not (package := find_spec("alfworld")):
        pytest.skip("the alfworld extra is not installed")
    shipped = Path(package.origin).parent / "data"
    game = {"pddl_domain": (shipped / "alfred.pddl").read_text(), "pddl_problem": HOME, "solvable": True}
    game["grammar"] = (shipped / "alfred.twl2").read_text().replace("UNKNOWN GOAL", "put a mug on the shelf")
    (folder := tmp_path / "games" / "pick_and_place_simple-Mug" / "trial").mkdir(parents=True)
    (folder / "game.tw-pddl").write_text(json.dumps(game))
    summary = econreason.worlds_evaluate(tmp_path / "games", "planner", tmp_path / "out", progress=False)
    assert (summary["success"], summary["turns"], list(summary["by_domain"])) == (1, 4, ["pick_and_place_simple"])
    assert "put a mug on the shelf" in read_rows(tmp_path / "out" / "episodes.jsonl")[0]["messages"][1]["content"]
