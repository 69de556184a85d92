PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint format install requirements

run: install ## Run the service on loopback; for example, make run ARGS="--port 9000"
	@exec $(BIN)/python manage.py serve $(ARGS)

test: .venv/dev ## Run the tests; for example, make test ARGS=tests/api
	$(BIN)/pytest $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PROSODIST_DATA_DIR=.mypy_cache/data $(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	@touch $@

.venv/dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	@touch $@

COMPILE := uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate --quiet --custom-compile-command "make requirements"

requirements: ## Pin the dependencies that pyproject.toml declares (needs uv); ARGS=--upgrade moves them on
	$(COMPILE) -o requirements.txt $(ARGS)
	$(COMPILE) -o requirements-dev.txt --extra dev -c requirements.txt $(ARGS)
