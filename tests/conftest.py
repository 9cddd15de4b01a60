import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import econreason
from econreason.formats.splitting import split
from econreason.records import Step, Trajectory
from econreason.worlds.classics import GRIPPER, TYREWORLD

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "traces.jsonl"
READER = "HuggingFaceTB/SmolLM2-135M-Instruct"
COMMAND = str(Path(sys.executable).with_name("econreason"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def trace(problem, reasoning, response):
    return Trajectory(problem, (*(Step("thought", text) for text in split(reasoning)), Step("response", response)))


def shelf(n, **extra):
    "A short row with one calculation and two checks."
    rows, jars = 11 + n, 14
    total = rows * jars
    reasoning = (
        f"Hmm, okay. The shelf has {rows} * {jars} = {total} jars.\n\n"
        f"Let me check: {total} / {jars} = {rows}. Yes, {total}.\n\nOnce more, {jars} * {rows} = {total}. Good."
    )
    question = f"A shelf has {rows} rows of {jars} jars. How many jars?"
    return {"question": question, "output": f"<think>{reasoning}</think>\\boxed{{{total}}}", "answer": total, **extra}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def kept_text(line):
    return "".join(step["text"] for step in line["steps"] if step["kind"] == "thought" and step["kept"])


def cli(*arguments, **options):
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    "The bundled traces, curated with default settings."
    return econreason.curate(EXAMPLES, tmp_path_factory.mktemp("demo"), progress=False)


@pytest.fixture
def data():
    "Other people's sample files, which are kept beside the checkout and not in it."
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public sample files are not beside this checkout")
    return folder


@pytest.fixture
def plugin():
    "Registers `plugin(hook, name, function)` for one test."
    added = []

    def add(hook, name, function):
        def implementation(register):
            register(name, function)

        implementation.__name__ = hook
        added.append(econreason.hookimpl(implementation))
        econreason.add_plugin(added[-1])

    yield add
    for each in added:
        econreason.remove_plugin(each)


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    "Two built-in domains, with sampled tasks."
    folder = tmp_path_factory.mktemp("library")
    econreason.worlds_import([{"pddl": GRIPPER}, {"pddl": TYREWORLD}], folder)
    econreason.worlds_tasks(folder, tasks=3, progress=False)
    return folder


@pytest.fixture(scope="session")
def reasoned(library, tmp_path_factory):
    "That library's trajectories, with reasoning."
    file = tmp_path_factory.mktemp("reasoned") / "trajectories.jsonl"
    econreason.worlds_trajectories(library, file, mode="reasoning", progress=False)
    return file


@pytest.fixture(scope="session")
def pupil(tmp_path_factory):
    "The lab's model, after a few steps of its drill."
    from econreason.evolution.pupil import make_pupil

    make_pupil(folder := tmp_path_factory.mktemp("pupil") / "pupil", seed=0, steps=10)
    return folder


@pytest.fixture
def browser_page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the path")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        # Without the page's own policy, so that only the escaping stands between the text and the browser.
        yield browser.new_context(bypass_csp=True).new_page()
        browser.close()
