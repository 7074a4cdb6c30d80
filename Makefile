PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ENGINES := $(VENV)/engines
CONDA := micromamba create --yes --quiet --override-channels --channel conda-forge --prefix
UV_INSTALL := $(BIN)/uv pip install --quiet --python

# These reach the commands through the environment, unexpanded, so they stay text.
unexport DATE TO CONFIG
export RANKWH_DATE := $(value DATE)
export RANKWH_TO := $(value TO)
export RANKWH_CONFIG := $(or $(value CONFIG),$(wildcard rankwh.toml))

.PHONY: help metrics demo bench error-rates test test-engines test-versions lint clean
.DEFAULT_GOAL := help

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

metrics: $(VENV)/.installed ## Build the daily tables: [DATE=2023-07-15] [TO=…] [CONFIG=…]; with no config, the demo shop's
	@if [ -n "$$RANKWH_CONFIG" ]; then set -- --config "$$RANKWH_CONFIG"; else set -- --demo; fi; \
	$(BIN)/rankwh metrics "$$@" $${RANKWH_DATE:+--date "$$RANKWH_DATE"} $${RANKWH_TO:+--to "$$RANKWH_TO"}

demo: $(VENV)/.installed ## Simulate 45 days of a shop, build them, and write demo-shop/report.html
	@$(BIN)/rankwh metrics --demo --date 2023-06-01 --to 2023-07-15
	@$(BIN)/rankwh report --config demo-shop/rankwh.toml --out demo-shop/report.html --date 2023-06-01 --to 2023-07-15

bench: $(VENV)/.installed-test ## Time rankwh beside its peers, and rewrite docs/performance.md
	@$(BIN)/python -m compileall -q rankwh
	$(BIN)/python -m benchmarks

error-rates: $(VENV)/.installed-test ## Simulate the error rates, and rewrite docs/error-rates.md: [ONLY=replay]
	$(BIN)/python -m benchmarks.error_rates $(ONLY)

test: lint ## Run ruff, mypy, and the tests that need no heavy engine
	$(BIN)/pytest -m 'not engines' --numprocesses auto --maxprocesses 4 --dist loadfile

test-engines: $(ENGINES)/.installed ## Run the tests on dbt, Spark, Trino and GoogleSQL; needs Java and micromamba
	$(BIN)/pytest -m engines --numprocesses auto --maxprocesses 3 --dist loadgroup --durations 15

# Between them these reach every dependency, and every extra but Spark.
QUICK_TESTS := tests/daily/test_commands.py tests/daily/test_tangled_logs.py tests/offline/test_significance.py \
	tests/dashboard/test_server.py tests/gauges/test_gauges.py tests/compiler/test_one_value.py
EXTRA_TESTS := tests/inputs/test_stores.py tests/postgres/test_publishing.py
QUICK_NAMES := commands or own_definitions or significance or new_settings or without_dimensions \
	or current_rows or arrives_exactly or one_value
QUICK_TOOLS := pytest-xdist hypothesis playwright
QUICK := -m pytest --numprocesses auto --maxprocesses 4 -k '$(QUICK_NAMES)' $(QUICK_TESTS)

test-versions: $(ENGINES)/.installed ## Run quick tests on the lowest versions of the dependencies, and on the newest Python
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(ENGINES)/lowest
	$(UV_INSTALL) $(ENGINES)/lowest --resolution lowest-direct --editable '.[delta,iceberg,postgres,s3]'
	$(UV_INSTALL) $(ENGINES)/lowest --editable '.[s3]' $(QUICK_TOOLS) 'moto[s3]' flask-cors sqlalchemy
	$(ENGINES)/lowest/bin/python $(QUICK) $(EXTRA_TESTS)
	$(CONDA) $(abspath $(ENGINES))/newest python
	$(UV_INSTALL) $(ENGINES)/newest --editable . $(QUICK_TOOLS)
	$(ENGINES)/newest/bin/python $(QUICK)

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

# Each dbt has an environment of its own. Later releases of Fusion, and of the parser that dbt 1.12 brings,
# download a program as they are installed. Fusion would also download DuckDB, so conda-forge's is there for it.
$(ENGINES)/.installed: $(VENV)/.installed-test
	@command -v micromamba >/dev/null || { echo "Trino comes from conda-forge, so install micromamba first." >&2; exit 1; }
	@echo "Installing the engines…" >&2
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[test-engines]' >&2
	@$(CONDA) $(abspath $(ENGINES))/conda trino-server 'libduckdb=1.5' >&2
	@for name in dbt-1.10 dbt-1.12 fusion; do $(BIN)/uv venv --quiet --clear --python $(BIN)/python $(ENGINES)/$$name; done
	@$(UV_INSTALL) $(ENGINES)/dbt-1.10 dbt-core==1.10.8 dbt-duckdb
	@echo dbt-core-experimental-parser==2.0.0a4 > $(ENGINES)/overrides.txt
	@$(UV_INSTALL) $(ENGINES)/dbt-1.12 --overrides $(ENGINES)/overrides.txt 'dbt-core==1.12.*' dbt-duckdb
	@$(UV_INSTALL) $(ENGINES)/fusion dbt==2.0.0rc196
	@touch $@
