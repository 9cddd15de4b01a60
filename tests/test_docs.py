"""The docs say what the product does."""

import json
import re
import runpy

import pytest
import typer
from conftest import ROOT

from econreason.cli import app

PAGES = sorted([*ROOT.glob("nbs/tutorials/*.ipynb"), *ROOT.glob("nbs/guides/*.ipynb"), ROOT / "nbs" / "index.ipynb"])


def prose(page):
    cells = json.loads(page.read_bytes())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")


def commands(group, words=("econreason",)):
    for name, command in group.commands.items():
        yield from (
            commands(command, (*words, name)) if hasattr(command, "commands") else [(" ".join((*words, name)), command)]
        )


COMMANDS = dict(commands(typer.main.get_command(app)))


def test_the_readmes_picture_is_what_the_demo_really_does(demo):
    drawn = runpy.run_path(ROOT / "benchmarks" / "picture.py")["picture"](next(demo.lines()))
    assert drawn == (ROOT / "nbs" / "images" / "curated.svg").read_text(encoding="utf-8")
    assert " ".join(re.findall(r'class="kept">([^<]*)', drawn)).split() == next(demo.rows())["reasoning"].split()


def test_a_notebook_opens_with_only_its_title_and_summary():
    "The site drops whatever else stands in that cell."
    for path in (path for path in ROOT.glob("nbs/**/*.ipynb") if "checkpoint" not in path.name):
        assert re.fullmatch(r"# .*\n\n> .*", "".join(json.loads(path.read_bytes())["cells"][0]["source"])), path


def test_every_command_is_in_the_guide():
    guide = prose(ROOT / "nbs" / "guides" / "commands.ipynb")
    assert [name for name in COMMANDS if f"| `{name.removeprefix('econreason ')}" not in guide] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_is_in_the_sidebar_and_shows_only_real_commands_and_flags(page):
    assert page.parent.name == "tutorials" or page.name in (ROOT / "_quarto.yml").read_text()
    for line in re.findall(
        r"^econreason [a-z]+ [^#\n]*", "".join(re.findall(r"```sh(.*?)```", prose(page), re.S)), re.M
    ):
        (command,) = [command for name, command in COMMANDS.items() if line.startswith(f"{name} ")]
        assert set(re.findall(r" (--[a-z-]+)", line)) <= {
            "--help",
            *(flag for each in command.params for flag in each.opts),
        }
