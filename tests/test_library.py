"""Libraries: importing, tasks and trajectories."""

import json
import shutil
from contextlib import suppress

import pytest
from conftest import READER, ROOT, cli, read_rows

import econreason
from econreason.errors import UsageError
from econreason.worlds.classics import CLASSICS, GRIPPER, classic
from econreason.worlds.library import Library, open_library
from econreason.worlds.model import problem_text
from econreason.worlds.pddl import read_domain
from econreason.worlds.phrases import arities, faults, phrases_for, spoken, understood
from econreason.worlds.planner import solve
from econreason.worlds.plans import signature
from econreason.worlds.simulation import World

HANOI = """(define (domain towers) (:predicates (top ?a) (on ?a ?b) (fits ?a ?b))
  (:action shift :parameters (?ring ?from ?to)
    :precondition (and (top ?ring) (top ?to) (on ?ring ?from) (fits ?ring ?to))
    :effect (and (top ?from) (on ?ring ?to) (not (top ?to)) (not (on ?ring ?from)))))"""


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_task_is_optimal_and_evolves_the_right_way(library):
    entries = Library(library).entries()
    stages = set()
    for entry in entries:
        tasks = {task.problem.name: task for task in entry.tasks}
        assert tasks and len({signature(task.plan) for task in tasks.values()}) == len(tasks)
        for task in tasks.values():
            world = World(entry.domain, task.problem)
            assert world.solved_by(task.plan) and len(solve(world).plan) == len(task.plan)
            if task.parent:
                assert (len(task.plan) > len(tasks[task.parent].plan)) == (task.stage == "harder")
                assert len(task.plan) != len(tasks[task.parent].plan)
            stages.add(task.stage)
    assert stages == {"seed", "easier", "harder"} and (library / "difficulty.png").exists()


def test_invented_states_make_sense(tmp_path):
    econreason.worlds_import([{"pddl": GRIPPER}, {"pddl": HANOI}], tmp_path)
    econreason.worlds_tasks(tmp_path, tasks=4, progress=False)
    gripper, towers = Library(tmp_path).entries()
    for task in gripper.tasks:
        places = [fact[1] if fact[0] == "in" else fact[2] for fact in task.problem.init if fact[0] in ("in", "holds")]
        assert sum(fact[0] == "robot-in" for fact in task.problem.init) == 1 and len(set(places)) == len(places)
    assert gripper.tasks and towers.tasks


def test_an_interrupted_library_ends_the_same_with_two_workers(library, tmp_path):
    shutil.copytree(library, copy := tmp_path / "copy")
    (copy / "worlds" / "gripper" / "tasks").rename(copy / "worlds" / "gripper" / ".tasks.partial")
    assert cli("worlds", "tasks", copy, "--workers", 2, "--set", "tasks=3").returncode == 0
    assert files(copy) == files(library)


def test_a_folder_is_imported_with_its_problems(tmp_path):
    for name in ("gripper", "barman"):
        (tmp_path / "in" / name).mkdir(parents=True)
        (tmp_path / "in" / f"{name}.PDDL").write_text(CLASSICS[name][0])
        world = classic(name, 2, 0)
        (tmp_path / "in" / name / "p1.pddl").write_text(
            problem_text(world.problem, world.domain).replace(f":domain {name}", ":domain x")
        )
    (tmp_path / "in" / "gripper" / "p2.pddl").write_text("(define (problem p) (:init (lost)) (:goal (and)))")
    first, second = (econreason.worlds_import(tmp_path / "in", tmp_path / "library") for _ in range(2))
    assert (first["added"], second["added"], first["problems"]) == (2, 0, 2)
    assert [*first["malformed"]] == [str(tmp_path / "in" / "gripper" / "p2.pddl")]
    econreason.worlds_tasks(tmp_path / "library", tasks=2, progress=False)
    for entry in Library(tmp_path / "library").entries():
        assert [task.proposer for task in entry.tasks[:2]] == ["file", "sampler"]
        assert all(task.problem.objects == entry.problems[0].objects for task in entry.tasks)


def test_a_name_cannot_lead_out_of_the_library(tmp_path):
    econreason.worlds_import([{"pddl": GRIPPER.replace("domain gripper", "domain ../../x")}], tmp_path / "library")
    assert [entry.name for entry in Library(tmp_path / "library").entries()] == ["x"]


def test_a_changed_domain_outdates_its_tasks(library, tmp_path):
    shutil.copytree(library, copy := tmp_path / "copy")
    (copy / "worlds" / "gripper" / "domain.pddl").write_text(GRIPPER.replace("grab", "seize"))
    assert econreason.worlds_trajectories(copy, tmp_path / "t.jsonl", progress=False)["worlds_without_tasks"] == 1
    assert econreason.worlds_tasks(copy, tasks=1, progress=False)["reused"] == 1


def test_other_folders_and_busy_libraries_are_refused(library, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="holds other files"):
        econreason.worlds_import([{"pddl": GRIPPER}], tmp_path)
    with open_library(library), pytest.raises(UsageError, match="another command"):
        econreason.worlds_tasks(library)


def test_an_unreadable_row_of_a_corpus_is_named(tmp_path):
    (tmp_path / "corpus.jsonl").write_text('{"text": "Roses"}\n{"text": "Tulips",}\n')
    with pytest.raises(UsageError, match="row 1 of the corpus: not valid JSON"):
        econreason.worlds_generate(tmp_path / "corpus.jsonl", tmp_path / "library", generator=READER)


def test_a_stored_library_opens(tmp_path):
    shutil.copytree(ROOT / "tests" / "stored" / "library-1", tmp_path / "library")
    assert econreason.worlds_tasks(tmp_path / "library", progress=False)["reused"] == 1
    assert (
        econreason.worlds_trajectories(tmp_path / "library", tmp_path / "t.jsonl", progress=False)["trajectories"] == 2
    )


def test_phrases_that_clash_are_replaced():
    domain = read_domain("""(define (domain d) (:predicates (is-on ?a ?b) (on ?a ?b) (red ?a) (is ?a ?b))
      (:action pick-up :parameters (?a)) (:action pick_up :parameters (?a)) (:action pick :parameters (?a ?b)))""")
    objects = ["red", "up", "with"]
    phrases = phrases_for(domain, objects, {"fact red": "something is red"})
    assert not list(faults(phrases, domain, objects))
    for key, count in arities(domain).items():
        kind, name = key.split()
        for atom in ((name, *[each] * count) for each in objects):
            assert understood(phrases, kind, spoken(phrases, kind, atom), objects) == atom


def test_labels_line_up_with_the_steps_that_curate_reads(reasoned):
    rows, seen = read_rows(reasoned), set()
    for row, line in zip(rows, econreason.inspect(reasoned), strict=True):
        thoughts = [step["text"].strip() for step in line["steps"] if step["kind"] == "thought"]
        assert thoughts == [each["text"] for each in row["labels"]]
        assert sum(step["kind"] == "action" for step in line["steps"]) == len(row["world"]["plan"])
        seen.update(each["label"] for each in row["labels"])
    assert seen == {"causal", "exploratory", "confirmatory", "decompositional"}


def test_a_small_model_writes_a_world_tasks_phrases_and_rollouts(tmp_path):
    options = {"generator": READER, "repairs": 0, "progress": False}
    corpus = [{"conversations": ["How do I wash a car?", "With soap."]}]
    first = econreason.worlds_generate(corpus, tmp_path / "made", count=1, **options)
    (attempt,) = read_rows(tmp_path / "made" / "attempts.jsonl")
    assert not any(reason.startswith("malformed") for reason in attempt["refusals"])
    assert first == econreason.worlds_generate(corpus, tmp_path / "made", count=1, **options)

    econreason.worlds_import([{"pddl": GRIPPER}], tmp_path / "library")
    with suppress(UsageError):  # So small a model may have no task accepted.
        econreason.worlds_tasks(tmp_path / "library", tasks=1, **options)
    index = Library(tmp_path / "library").entries()[0].index
    assert (index["tasks"] or index["refused"]) and "malformed" not in index["refused"]
    econreason.worlds_tasks(tmp_path / "library", tasks=1, again=True, progress=False)
    econreason.worlds_trajectories(
        tmp_path / "library",
        tmp_path / "t.jsonl",
        mode="rollout",
        phrases="model",
        limit=1,
        turns=2,
        max_new_tokens=40,
        **options,
    )
    (row,) = read_rows(tmp_path / "t.jsonl")
    assert len(row["messages"]) == 6 and row["success"] is False
    assert json.loads((tmp_path / "library" / "worlds" / "gripper" / "world.json").read_text())["phrases"]
