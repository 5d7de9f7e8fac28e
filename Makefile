PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and none should compile the project anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint install

demo: install
	$(BIN)/scrapy crawl bookstore -a isbns=seed.txt

test: .venv/test
	$(BIN)/pytest -n auto

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

# Each of these is an extra in pyproject.toml.
.venv/test .venv/lint: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$(@F)]"
	@touch $@
