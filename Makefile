SHELL := bash
PYTHON ?= python3
# Each test worker starts installations of its own. 0 runs the tests in one process.
WORKERS ?= 3
QUICK := tests/api/test_workflows.py tests/core tests/language
BIN := .venv/bin
INSTALLED := .venv/.installed
MANUAL := gateway/edgewise_gateway/manual/built/.complete
PEERS := .venv/peers
# Turns pip's hundreds of lines into one that counts up.
PROGRESS := while read -r word _; do case $$word in \
	Collecting) printf '\rDownloading Python packages: %d' $$((++count));; \
	Installing) printf '\nInstalling them\n';; esac; done

.PHONY: help install console manual pages run test test-quick test-all test-llm check bench bench-scale bench-tables bench-console trainer prior next-steps bench-next-steps bench-reasoner bench-reasoner-cost bench-search fmt contracts release lock

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-20s %s\n", $$1, $$2}' Makefile

install: $(INSTALLED) ## Install Edgewise and its tools into .venv

console: install ## Build the web console, unless it is up to date
	@$(BIN)/python console/build.py

manual: $(MANUAL) ## Build the manual. It fails on a broken link, and on a page that mkdocs.yml lacks

pages: install
	@$(BIN)/python console/build.py || echo "Going on without the console."
	@$(MAKE) --silent manual || echo "Going on, though the manual has faults."

run: pages ## Start Edgewise; pass options as ARGS="--port 9000 --split"
	@$(BIN)/edgewise up $(ARGS)

test: console ## Run the tests, on real PostgreSQL and Valkey
	$(BIN)/pytest --numprocesses=$(WORKERS) --dist=loadfile -m "not slow" $(ARGS)

test-quick: install ## Test the core, the language and the main routes, in under a minute
	$(BIN)/pytest --numprocesses=2 --dist=loadfile -m "not slow" $(QUICK) $(ARGS)

test-all: console ## Also run the slow ones: most of the console, crashes, deployments and long fuzzing
	$(BIN)/pytest --numprocesses=$(WORKERS) --dist=loadfile $(ARGS)

test-llm: install ## Try the model nodes and the assistant on the server that EDGEWISE_LLM_BASE_URL and _MODEL name
	$(BIN)/pytest tests/models/test_real_model.py tests/assistant/test_real_model.py --real-model -v -rs $(ARGS)

check: install manual ## Verify format, lint, types, import rules, the manual's links and the OpenAPI contracts
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/edgewise contracts contracts/openapi --check
	$(BIN)/python console/build.py check

bench: install $(PEERS)/.installed ## Measure speed beside LangGraph, zen-engine, and n8n if it is on the PATH (ten minutes)
	$(BIN)/python benchmarks/speed.py --langgraph $(PEERS)/bin/python $(ARGS)
	$(BIN)/python benchmarks/stalls.py
	$(BIN)/python benchmarks/footprint.py
	$(BIN)/python benchmarks/embedded.py --zen $(PEERS)/bin/python

bench-scale: install ## Measure how requests scale, and what durable runs cost (twenty minutes)
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/durability.py

bench-tables: install ## Measure decision tables of 100 to 10,000 rules
	$(BIN)/python benchmarks/tables.py

bench-console: console ## Measure the editor at 500 nodes, in Chromium
	$(BIN)/python benchmarks/editor.py

trainer: install
	$(BIN)/pip install --quiet --requirement benchmarks/requirements.txt

prior: trainer ## Train the shipped ranker on the workflows in CORPUS=folder (five minutes)
	$(BIN)/python benchmarks/train_prior.py $(CORPUS)

next-steps: trainer ## Fit the shipped weights for next nodes and bindings on the workflows in CORPUS=folder
	$(BIN)/python benchmarks/next_steps.py $(CORPUS) --ship

bench-next-steps: trainer ## Measure next nodes and bindings on the workflows in CORPUS=folder
	$(BIN)/python benchmarks/next_steps.py $(CORPUS)

bench-reasoner: trainer ## Measure edge suggestions on the workflows in CORPUS=folder (half an hour)
	$(BIN)/python benchmarks/reasoner.py $(CORPUS) $(ARGS)

bench-reasoner-cost: install ## Time a suggestion against a save, with the workflows in CORPUS=folder learnt
	$(BIN)/python benchmarks/reasoner_cost.py $(CORPUS) $(ARGS)

bench-search: install ## Measure search at scale, and on the questions in CORPUS=folder (ten minutes)
	$(BIN)/python benchmarks/search.py $(CORPUS) $(ARGS)

fmt: install ## Fix format and lint findings
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/python console/build.py format

contracts: install ## Write contracts/openapi/ and the generated pages of docs/ from the code
	$(BIN)/edgewise contracts contracts/openapi
	$(BIN)/python -m edgewise_authoring.catalog.reference >docs/node-reference.md
	$(BIN)/python -m edgewise_authoring.catalog.functions >docs/function-reference.md
	$(BIN)/python -m edgewise_cli.reference >docs/command-reference.md
	$(BIN)/python -m edgewise_cli.settings_reference >docs/settings-reference.md

release: contracts ## Record this version's data, contract and names, which every later one is tested against
	$(BIN)/python -m tests.upgrade.recording

lock: ## Write requirements.lock from pyproject.toml (needs uv)
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --generate-hashes \
		--custom-compile-command "make lock" --output-file requirements.lock pyproject.toml

$(MANUAL): $(INSTALLED) mkdocs.yml CHANGELOG.md $(wildcard docs/*.* docs/*/*.* docs/*/*/*.*)
	@echo "Building the manual…"
	@NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict 2>&1 | grep -v '^INFO'; exit $${PIPESTATUS[0]}
	@touch $@

$(PEERS)/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	@touch $@

$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
		"Edgewise needs Python 3.11 or newer. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@set -o pipefail; $(BIN)/pip install --no-deps --require-hashes --requirement requirements.lock | $(PROGRESS)
	@$(BIN)/pip install --no-deps --quiet --editable .
	@touch $@
