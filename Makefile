PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: setup run test lint verify

setup:
	$(PYTHON) scripts/setup_env.py
	touch .venv/.run

.venv/.run: pyproject.toml
	$(MAKE) setup

.venv/.test: pyproject.toml
	$(PYTHON) scripts/setup_env.py dev
	command -v chromium || command -v chromium-browser || command -v google-chrome || $(BIN)/playwright install chromium
	touch .venv/.run .venv/.test

run: .venv/.run
	$(BIN)/symptom-explorer

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

test: lint
	$(BIN)/pytest

# Slow proofs: fresh installs, real servers, accessibility, a million rows, load.
verify: .venv/.test
	$(BIN)/pytest -m slow -s
	$(BIN)/python -m tests.slow.load
