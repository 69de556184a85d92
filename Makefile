PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(PYTHON_VERSION) || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
# Many tests spend their time waiting for servers, so three at once suit even two cores. JOBS=0 runs them in one process.
JOBS ?= 3
# The tests start hundreds of Python processes, which should not each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint format install requirements

run: install ## Run the service on loopback; for example, make run ARGS="--port 9000"
	@exec $(BIN)/python manage.py serve $(ARGS)

test: $(VENV)/dev ## Run the tests; for example, make test ARGS=tests/api
	$(BIN)/pytest --numprocesses=$(JOBS) $(ARGS)

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PROSODIST_DATA_DIR=.mypy_cache/data $(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

install: $(VENV)/installed

$(VENV)/installed: requirements.txt pyproject.toml
	@$(or $(wildcard $(BIN)/python),$(PYTHON)) -I scoring/runtime/system.py
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -r requirements.txt -e .
	@touch $@

$(VENV)/dev: $(VENV)/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	@touch $@

COMPILE := uv pip compile pyproject.toml --universal --python-version $(PYTHON_VERSION) --no-annotate --quiet --custom-compile-command "make requirements"

requirements: ## Pin the dependencies that pyproject.toml declares (needs uv); ARGS=--upgrade moves them on
	$(COMPILE) -o requirements.txt $(ARGS)
	$(COMPILE) -o requirements-dev.txt --extra dev -c requirements.txt $(ARGS)
