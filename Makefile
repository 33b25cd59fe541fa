VENV ?= .venv
BIN = $(VENV)/bin
export PYTHON

.PHONY: demo test test-all test-install docs lint lint-js peers benchmark constraints

demo: $(VENV)/.installed
	$(BIN)/nervura demo poverty

test: $(VENV)/.dev
	$(BIN)/pytest -m "not slow and not install" -n auto --maxprocesses 4 --dist worksteal

# Needs Chromium on PATH, or its path in NERVURA_CHROMIUM.
test-all: test
	$(BIN)/pytest -m slow

# Needs python3.14 and python3.15 on PATH.
test-install: $(VENV)/.dev
	$(BIN)/pytest -m install

docs: $(VENV)/.dev
	$(BIN)/mkdocs build --strict

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-js: node_modules/.package-lock.json
	npm run --silent lint

peers: $(VENV)/.installed
	$(BIN)/python -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r benchmarks/peers/requirements.txt

benchmark: $(VENV)/.installed
	$(BIN)/python -m benchmarks

# Pin the latest release of every dependency. Needs uv.
constraints:
	uv pip compile --quiet --upgrade --universal --python-version 3.14 --all-extras \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

$(VENV)/.installed: pyproject.toml constraints.txt
	tools/install.sh $(VENV) -e .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt
	tools/install.sh $(VENV) -e ".[dev]"
	touch $@ $(VENV)/.installed

node_modules/.package-lock.json: package-lock.json
	npm ci --silent
