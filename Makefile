PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and none should compile the project anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint accuracy install

demo: install
	$(BIN)/scrapy crawl bookstore -a isbns=seed.txt
	$(BIN)/scrapy watch demo --list crawler/demo/stock.csv --mine price --cost cost
	$(BIN)/scrapy crawl refresh -a watch=demo
	$(BIN)/scrapy compare demo -O demo.xlsx
	$(BIN)/scrapy match demo

test: .venv/test
	$(BIN)/pytest -n auto --dist worksteal

# The last step fails for a function with a complexity over 15.
SOURCE := crawler pipelines settings spiders wrapsmith
lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@$(BIN)/radon cc --min C --show-complexity $(SOURCE) | awk -F '[()]' \
	  'NF == 1 { file = $$0 } $$2 > 15 { print file ":" $$0; status = 1 } END { exit status }'

# The figures on real pages. It fails if one has fallen. See docs/benchmarks.md for DATA.
DATA ?= ../shared
accuracy: install
	$(BIN)/python -m benchmarks.reading --data $(DATA)
	$(BIN)/python -m benchmarks.navigation --data $(DATA)
	$(BIN)/python -m benchmarks.listings --data $(DATA)

install: .venv/installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

# Each of these is an extra in pyproject.toml.
.venv/cluster .venv/meaning .venv/scrapyd .venv/test .venv/lint: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$(@F)]"
	@touch $@

# The sentence encoder of `-a meaning`, into the Hugging Face cache. See docs/focused.md.
.PHONY: model
model: .venv/meaning
	$(BIN)/python -c "from crawler.focused.meaning import model_folder; model_folder('yes', None)"

# PostgreSQL and Redis for several workers, on loopback until Ctrl-C. See docs/scheduling.md.
SERVER_DATA ?= /var/tmp/wrapsmith
.PHONY: servers
servers: .venv/cluster
	@echo "-s STORE_URL=postgresql://wrapsmith@127.0.0.1:5544/postgres -s REDIS_URL=redis://127.0.0.1:6399"
	@deploy/servers.sh redis $(SERVER_DATA)-redis 6399 & redis=$$!; trap 'kill $$redis 2>/dev/null' EXIT; \
	  deploy/servers.sh postgresql $(SERVER_DATA)-postgresql 5544

# A scrapyd on loopback that stays up, with this project and one job. See docs/scheduling.md.
SCRAPYD_PORT ?= 6800
JOB ?= bookstore -a "isbns=$(CURDIR)/seed.txt"
.PHONY: scrapyd scrapyd-stop
scrapyd: .venv/scrapyd
	$(BIN)/python deploy/jobs.py --port $(SCRAPYD_PORT) start
	$(BIN)/python deploy/jobs.py --port $(SCRAPYD_PORT) crawl $(JOB)

scrapyd-stop: .venv/scrapyd
	$(BIN)/python deploy/jobs.py --port $(SCRAPYD_PORT) stop
