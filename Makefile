# uv provides the Python of .python-version. If uv is not on PATH, any Python installs it into .uv.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.uv/bin/uv)
BIN := .venv/bin
INSTALL := "$(UV)" pip install --quiet --python .venv --upgrade --compile-bytecode --editable

.PHONY: run test lint docs wheel-check bench

run: .venv/app-installed
	$(BIN)/streamlit run app.py

test: .venv/dev-installed
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev-installed
	$(BIN)/python docs/generate_api.py

wheel-check: .venv/dev-installed
	PYTHONPATH=. $(BIN)/python .ci/check_wheel.py

bench: .venv/bench-installed
	$(BIN)/python -m benchmarks

# Run outside the clone, where pyenv would refuse to start unless it had the version in .python-version.
.uv/bin/uv:
	cd / && $(PYTHON) -m venv "$(CURDIR)/.uv"
	.uv/bin/python -m pip install --quiet uv

.venv/created: .python-version | $(filter .uv/bin/uv,$(UV))
	"$(UV)" venv --quiet --clear --seed .venv
	touch $@

.venv/app-installed: .venv/created requirements.txt pyproject.toml
	$(INSTALL) .
	touch $@

.venv/dev-installed: .venv/created requirements.txt pyproject.toml
	$(INSTALL) ".[dev]"
	touch $@ .venv/app-installed

.venv/bench-installed: .venv/dev-installed
	$(INSTALL) ".[bench]"
	touch $@
