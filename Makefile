PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
MINIMUM := $(CURDIR)/.venv-minimum
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-minimum lint bench docs

demo: .venv/core
	@sh examples/triage-fleet/demo.sh
	@echo
	@echo "Open $(CURDIR)/site/index.html"

test: .venv/dev
	@sh tests/ensure-chromium.sh
	@sh tests/ensure-firefox.sh
	@sh tests/ensure-actionlint.sh
	"$(BIN)/python" -m pytest -n auto --dist loadfile $(PYTEST_FLAGS)

# The same tests, with every dependency at the lowest version that pyproject.toml allows.
test-minimum: export PATH := $(MINIMUM)/bin:$(PATH)
test-minimum: | .venv-minimum/ready
	"$(MINIMUM)/bin/python" tests/minimum_versions.py
	@sh tests/ensure-chromium.sh
	@sh tests/ensure-firefox.sh
	@sh tests/ensure-actionlint.sh
	"$(MINIMUM)/bin/python" -m pytest -n auto --dist loadfile $(PYTEST_FLAGS)

lint: .venv/dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy" --strict evaluation_harness catalog
	PYTHONPATH=. "$(BIN)/lint-imports"

# An installed package comes with its bytecode, as the peers do.
bench: .venv/dev
	@sh tests/ensure-chromium.sh
	"$(BIN)/python" -m compileall -q evaluation_harness catalog
	"$(BIN)/python" benchmarks/all.py $(BENCH_FLAGS)

# The files that are generated from the code. Tests fail when they are out of date.
docs: .venv/core
	"$(BIN)/python" docs/generate_commands.py > docs/reference/commands.md
	"$(BIN)/evh" schemas

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/core

.venv-minimum/ready:
	$(PYTHON) -m venv .venv-minimum
	"$(MINIMUM)/bin/python" -m pip install --quiet packaging
	@touch $@
