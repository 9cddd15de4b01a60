PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
INSTALL = .venv/bin/pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo lab docs test dev export lint

## Curate the bundled traces into demo-run/.
demo: .venv/.core
	.venv/bin/econreason curate examples/traces.jsonl --out demo-run

## Open the tutorials in JupyterLab.
lab: .venv/.lab
	.venv/bin/jupyter lab --allow-root $(LAB_FLAGS) --notebook-dir . nbs/tutorials/1-first-curation.ipynb

## Build the site into _docs/, and check its links and its search.
docs: dev
	.ci/site
	.venv/bin/pytest tests/built_site.py

## Run every notebook and every test.
test: dev
	.venv/bin/nbdev-test --n-workers 1
	.venv/bin/pytest

dev: .venv/.dev

## Write econreason/ from nbs/api/, and README.md from nbs/index.ipynb.
export: dev
	find econreason -name '*.py' -delete
	.venv/bin/nbdev-clean
	.venv/bin/nbdev-export
	.venv/bin/jupytext --quiet --to md --opt notebook_metadata_filter=-all --opt cell_metadata_filter=-all \
		--output - nbs/index.ipynb | sed -E -e 's@\]\((guides|tutorials|images)/@](nbs/\1/@g' -e '/^<!-- #.*region/d' | cat -s > README.md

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

.venv/.lab: .venv/.core
	$(INSTALL) -e '.[lab]'
	touch $@
