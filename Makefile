# The first Python that Luigi supports. If there is none, uv fetches one.
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2> /dev/null \
	&& echo $$name && break; done)
SUPPORTED := '>=3.11,<3.14'
UV ?= $(or $(shell command -v uv),.uv/bin/uv)
BIN := .venv/bin
STORE := snapshots
VAULT := $(BIN)/vault --store $(STORE)
INDEX := $(VAULT) index --test-command '$(BIN)/python -m pytest -q tests/snapshot --candidate'
# Going back to the examples from a larger folder is no accident, so the gate lets it shrink.
SOURCE := $(if $(WRITEUPS),,WRITEUPS=examples)
SHRINK := $(if $(WRITEUPS),,--allow-shrink)
# Embedding a large folder takes minutes, so here it is asked for: `make VAULT_EMBED=1`.
export VAULT_EMBED ?= 0
BENCHMARKS ?= recall retrieval builds queries embedding history conversations parser detector hooks \
	writes scale notes web picker

.PHONY: all install rebuild test test-assistants lint soak bench reference lock

all: .venv/installed
	$(SOURCE) $(INDEX) $(SHRINK) > /dev/null
	@echo; echo "Try: $(VAULT) find how do I restore the database"

install: $(UV)
	$(UV) tool install --quiet --python $(SUPPORTED) --reinstall-package fieldvault .
	@echo "Installed in $$($(UV) tool dir --bin). Next: vault setup"

rebuild: .venv/installed
	$(SOURCE) $(INDEX) $(SHRINK) --rebuild > /dev/null
	@$(VAULT) snapshot show

test: .venv/installed
	$(BIN)/python -m pytest -q -n auto --dist loadfile

# The real Claude Code, Codex and Gemini CLI, with no network. For a part: ONLY='codex placeholder'.
test-assistants: .venv/installed
	$(BIN)/python -m tests.assistants.rig $(ONLY)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: .venv/installed
	SOAK_KILLS=200 $(BIN)/python -m pytest -q -s tests/pipeline/test_crashes.py
	SOAK_LIVES=40 $(BIN)/python -m pytest -q tests/pipeline/test_promises.py

bench: .venv/installed
	@set -e; for name in $(BENCHMARKS); do echo "## $$name"; echo; $(BIN)/python -m bench.$$name; done

reference: .venv/installed
	$(BIN)/python -m fieldvault.cli.reference docs

# The lock holds names, versions and hashes for every platform, and no addresses.
lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header \
		--no-annotate --extra dev pyproject.toml --output-file requirements.lock

.venv/installed: requirements.lock pyproject.toml
	@# Debian's Python makes no environment until python3-venv is installed, so uv stands in there too.
	$(if $(PYTHON),$(PYTHON) -m venv .venv ||) { $(MAKE) $(UV) && \
		$(UV) venv --quiet --clear --seed --python $(SUPPORTED) .venv; }
	$(BIN)/python -m pip install --quiet --require-hashes --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q schemas guard serve pipeline author src
	touch $@

.uv/bin/uv:
	python3 -m pip install --quiet --target .uv uv || { python3 -m venv .uv && .uv/bin/pip install --quiet uv; } \
		|| { echo "Install uv, or Python 3.11 to 3.13 with pip and venv, and try again." >&2; exit 1; }
