"""Reading PDDL, simulating it and planning for it."""

import json
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from conftest import cli

import econreason
from econreason.worlds.classics import CLASSICS, GRIPPER, classic
from econreason.worlds.model import problem_text
from econreason.worlds.planner import solve
from econreason.worlds.syntax import written

LAMPS = """(define (domain lamps) (:requirements :typing) (:types lamp) (:predicates (lit ?l - lamp) (wired ?l - lamp))
  (:action light :parameters (?l - lamp) :precondition (wired ?l) :effect (lit ?l)))"""
DUSK = "(define (problem dusk) (:domain lamps) (:objects a b - lamp) (:init (wired a)) (:goal (lit a)))"


@pytest.fixture
def answer(tmp_path):
    def ask(domain, problem, encoding="utf-8", **options):
        (tmp_path / "d.pddl").write_bytes(domain.encode(encoding))
        (tmp_path / "p.pddl").write_bytes(problem.encode(encoding))
        return econreason.worlds_solve(tmp_path / "d.pddl", tmp_path / "p.pddl", **options)

    return ask


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (str, "utf-8-sig"),
        (str.upper, "utf-8"),
        (lambda text: "; a comment (\r\n" + text.replace("\n", "\r\n"), "utf-8"),
        (lambda text: "; a comment\r" + text.replace("\n", "\r"), "utf-8"),
        (lambda text: "; by Zoë\n" + text, "latin-1"),
        (lambda text: '(in-package "PDDL")\n' + text, "utf-8"),
        (lambda text: text.replace(" ?l", "?l").replace("- lamp", "-lamp"), "utf-8"),
        (lambda text: text.replace("wired", "lamp").replace(" b ", " lamp "), "utf-8"),
        (lambda text: text.replace("(:types lamp)", "").replace("(:action", "(:types lamp) (:action"), "utf-8"),
        (lambda text: text.replace("(:types lamp)", "(:types lamp) (:constants a - lamp)"), "utf-8"),
        (
            lambda text: text.replace("(:types lamp)", "(:types lamp fire)").replace(
                "?l - lamp", "?l - (either fire lamp)"
            ),
            "utf-8",
        ),
        (lambda text: text.replace("wired", "branché"), "utf-8"),
    ],
)
def test_pddl_as_people_write_it(answer, change, encoding):
    assert answer(change(LAMPS), change(DUSK), encoding) == {
        "status": "solved",
        "plan": ["(light a)"],
        "cost": 1,
        "optimal": True,
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("d", "(lit ?l)))", "(lit ?l))", "never closed"),
        ("d", "(lit ?l)))", "(lit ?l))))", "line 2 closes nothing"),
        ("d", "(:types lamp)", "", "type lamp, which is not declared"),
        ("d", ":effect (lit ?l)", ":effect (glows ?l)", "action light: (glows ?l) uses glows"),
        ("d", ":effect (lit ?l)", ":effect (lit ?m)", "names ?m"),
        ("d", ":effect (lit ?l)", ":effect (lit ?l ?l)", "lit takes 1"),
        ("d", ":effect (lit ?l)", ":effect (increase (power) 1)", "numeric fluents"),
        ("d", ":effect", ":effects", "it must be :parameters"),
        ("d", "(:action", "(:durative-action", ":durative-action is not a section"),
        ("d", LAMPS, "", "must hold one"),
        ("d", LAMPS, DUSK, "(define (domain NAME)"),
        ("d", LAMPS, "(" * 5000, "deeper than the limit"),
        ("p", "(lit a)", "(lit c)", ":goal: (lit c) names c"),
        ("p", "(lit a)", "(lit a) (lit b)", "one condition"),
        ("p", "- lamp", "- torch", "type torch"),
    ],
)
def test_malformed_pddl_names_the_file_and_the_cause(answer, file, old, new, cause):
    found = answer(LAMPS.replace(old, new) if file == "d" else LAMPS, DUSK.replace(old, new) if file == "p" else DUSK)
    assert found["status"] == "malformed" and f"{file}.pddl: " in found["reason"] and cause in found["reason"]


def test_derived_predicates_quantifiers_and_conditional_effects(answer):
    domain = """(define (domain pipes) (:types tank)
      (:predicates (pipe ?a ?b) (open ?a) (spring ?a) (wet ?a) (dry ?a) (marked ?a))
      (:derived (dry ?a - tank) (not (wet ?a)))
      (:derived (wet ?b - tank) (or (spring ?b) (exists (?a - tank) (and (wet ?a) (open ?a) (pipe ?a ?b)))))
      (:action open :parameters (?a - tank) :precondition (wet ?a) :effect (open ?a))
      (:action mark :parameters () :effect (forall (?a - tank) (when (dry ?a) (marked ?a)))))"""
    problem = """(define (problem p) (:domain pipes) (:objects a b c - tank) (:init (spring a) (pipe a b) (pipe b c))
      (:goal (and (forall (?t - tank) (wet ?t)) (marked c) (not (marked b)))))"""
    assert answer(domain, problem)["plan"] == ["(open a)", "(mark)", "(open b)"]


def test_costs_count_only_under_a_metric(answer):
    domain = """(define (domain roads) (:predicates (at ?a) (road ?a ?b))
      (:functions (toll ?a ?b) (total-cost) - number)
      (:action drive :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b))
        :effect (and (at ?b) (not (at ?a)) (increase (total-cost) (toll ?a ?b)))))"""
    problem = """(define (problem p) (:domain roads) (:objects a b c) (:init (at a) (road a b) (road b c) (road a c)
      (= (toll a b) 2) (= (toll b c) 3) (= (toll a c) 9) (= (total-cost) 0)) (:goal (at c)) %s)"""
    cheapest, shortest = (answer(domain, problem % metric) for metric in ("(:metric minimize (total-cost))", ""))
    assert (cheapest["cost"], len(cheapest["plan"]), shortest["cost"]) == (5, 2, 1)


def test_the_answers_differ(answer):
    huge = problem_text((world := classic("gripper", 40, 0)).problem, world.domain)
    assert answer(LAMPS, DUSK.replace("(lit a)", "(lit b)"))["status"] == "unsolvable"
    assert answer(LAMPS, DUSK.replace("(lit a)", "(wired a)"))["plan"] == []
    assert answer(GRIPPER, huge, plan_seconds=0.5)["status"] == "timeout"
    assert answer(GRIPPER, huge, plan_megabytes=8)["status"] == "out_of_memory"
    greedy = answer(GRIPPER, huge, optimal=False)
    assert greedy["cost"] >= 80 and not greedy["optimal"]


def test_the_command_line(tmp_path):
    (tmp_path / "d.pddl").write_text(LAMPS)
    (tmp_path / "p.pddl").write_text(DUSK)
    good, swapped = (
        cli("worlds", "solve", *pair, "--json", cwd=tmp_path) for pair in (("d.pddl", "p.pddl"), ("p.pddl", "d.pddl"))
    )
    assert (good.returncode, json.loads(good.stdout)["cost"]) == (0, 1)
    assert (swapped.returncode, json.loads(swapped.stdout)["status"]) == (2, "malformed")
    assert swapped.stderr.startswith("econreason: p.pddl: ") and len(swapped.stderr.splitlines()) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["d.pddl", "p.pddl"]


def test_threads_plan_at_once():
    worlds = [classic("blocksworld", 5, seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, worlds)) == list(map(solve, worlds))


@pytest.mark.parametrize("name", CLASSICS)
def test_the_simulator_agrees_with_unified_planning(name):
    from unified_planning.io import PDDLReader
    from unified_planning.shortcuts import SequentialSimulator

    world, random = classic(name, 2, 0), Random(0)
    problem = PDDLReader().parse_problem_string(world.domain.text, problem_text(world.problem, world.domain))
    with SequentialSimulator(problem) as simulator:
        ours, theirs = world.start, simulator.get_initial_state()
        for _ in range(12):
            options = {(each[0].name, *map(str, each[1])): each for each in simulator.get_applicable_actions(theirs)}
            assert sorted(options) == world.applicable(ours), list(map(written, ours))
            action = random.choice(sorted(options))
            ours, theirs = world.after(ours, action), simulator.apply(theirs, *options[action])


def test_agentboard_is_a_suite_as_it_stands(data, tmp_path):
    summary = econreason.worlds_evaluate(data / "planning" / "agentboard", "planner", tmp_path, limit=2, progress=False)
    assert summary["success"] == 1 and list(summary["by_domain"]) == ["barman", "blockworld", "gripper", "tyreworld"]
