PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
INSTALL = .venv/bin/pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test dev export lint

## Curate the bundled traces into demo-run/.
demo: .venv/.core
	.venv/bin/econreason curate examples/traces.jsonl --out demo-run

## Run every notebook and every test.
test: dev
	.venv/bin/nbdev-test --n-workers 1
	.venv/bin/pytest

dev: .venv/.dev

## Write econreason/ from nbs/api/.
export: dev
	find econreason -name '*.py' -delete
	.venv/bin/nbdev-clean
	.venv/bin/nbdev-export

lint: dev
	.venv/bin/ruff format --check .
	.venv/bin/ruff check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/.core: pyproject.toml constraints.txt
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/.dev: .venv/.core
	$(INSTALL) -e '.[dev]'
	touch $@
