# Every target builds the environment that it needs.
PYTHON ?= python3
VENV ?= .venv
DATA ?= $(error Give DATA=FOLDER, the public data that docs/benchmarks.md describes)
BIN := $(abspath $(VENV))/bin

.PHONY: demo test agents lint docs eval bench

demo: $(VENV)/.product
	@PATH="$(BIN):$$PATH" bash docs/demo.sh

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist loadgroup

# Linux only: the agents run in a network namespace that has nothing but loopback.
agents: $(VENV)/.dev $(VENV)/agents/node_modules
	AGENTS_BIN=$(abspath $(VENV))/agents/node_modules/.bin unshare --map-root-user --net sh -c \
		'ip link set lo up && $(BIN)/pytest -v tests/real_agents/check_agents.py $(OPTIONS)'

$(VENV)/agents/node_modules: tests/real_agents/package.json | $(BIN)/python
	mkdir -p $(@D) && cp $< $(@D) && npm install --no-audit --no-fund --prefix $(@D)
	@touch $@

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

docs: $(VENV)/.dev
	$(BIN)/python docs/generate.py

eval: $(VENV)/.bench
	$(BIN)/python benchmarks/replay.py $(DATA)
	$(BIN)/python benchmarks/ranking.py $(DATA)
	$(BIN)/python benchmarks/staleness.py $(DATA)
	$(BIN)/python benchmarks/supersession.py $(DATA)
	$(BIN)/python benchmarks/secret_lists.py

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/speed.py $(DATA) $(OPTIONS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
