PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# These reach the commands through the environment, unexpanded, so they stay text.
unexport DATE TO CONFIG
export RANKWH_DATE := $(value DATE)
export RANKWH_TO := $(value TO)
export RANKWH_CONFIG := $(or $(value CONFIG),$(wildcard rankwh.toml))

.PHONY: help metrics demo bench test lint clean
.DEFAULT_GOAL := help

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-8s %s\n", $$1, $$2 }' Makefile

metrics: $(VENV)/.installed ## Build the daily tables: [DATE=2023-07-15] [TO=…] [CONFIG=…]; with no config, the demo shop's
	@if [ -n "$$RANKWH_CONFIG" ]; then set -- --config "$$RANKWH_CONFIG"; else set -- --demo; fi; \
	$(BIN)/rankwh metrics "$$@" $${RANKWH_DATE:+--date "$$RANKWH_DATE"} $${RANKWH_TO:+--to "$$RANKWH_TO"}

demo: $(VENV)/.installed ## Simulate 45 days of a shop, build them, and write demo-shop/report.html
	@$(BIN)/rankwh metrics --demo --date 2023-06-01 --to 2023-07-15
	@$(BIN)/rankwh report --config demo-shop/rankwh.toml --out demo-shop/report.html --date 2023-06-01 --to 2023-07-15

bench: $(VENV)/.installed-test ## Time rankwh beside its peers, and rewrite docs/performance.md
	@$(BIN)/python -m compileall -q rankwh
	$(BIN)/python -m benchmarks

test: lint ## Run ruff, mypy and pytest
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean: ## Remove the virtual environment and the demo shop
	rm -rf $(VENV) demo-shop

$(VENV)/.installed: pyproject.toml
	@echo "Installing rankwh in $(VENV)…" >&2
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rankwh needs Python 3.11 or later: make PYTHON=python3.11 …")'
	@test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable . >&2
	@touch $@

$(VENV)/.installed-test: $(VENV)/.installed
	@echo "Installing the test tools…" >&2
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[test]' >&2
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-warn-conflicts --upgrade --target $(VENV)/duckdb-1.4 'duckdb==1.4.*' >&2
	@touch $@
