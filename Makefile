PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q --numprocesses auto --maxprocesses 8
PROTOS := $(shell find proto -name '*.proto')
# What lint, e2e, differential and bench need from conda-forge; `make tools` puts it in .tools.
TOOLS := buf docker-compose etcd grpcurl jq kubernetes-client=1.34.3 kubernetes-server=1.34.3 kustomize
# The other versions that differential and e2e ask, each in a folder of its own there.
OLDER_SERVERS := 1.32.3 1.33.4
export PATH := $(PATH):$(CURDIR)/.tools/bin
# The tests start many processes. With no bytecode kept, each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run test lint e2e differential bench soak fuzz mirrors tools

install: .venv/has-test

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Installing also generates the stubs, so a changed proto installs again.
.venv/has-%: pyproject.toml hatch_build.py $(PROTOS) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

run: install
	$(BIN)/kubeverdict serve

test: install
	$(PYTEST) --dist worksteal $(ARGS)

lint: install .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	buf lint
	buf format --diff --exit-code
	buf breaking --against proto/released.binpb

e2e: install
	$(PYTEST) --dist loadgroup --no-loadscope-reorder tests/e2e $(ARGS)

differential: install
	$(BIN)/python -m tests.differential $(ARGS)

bench: install
	$(BIN)/python -m bench $(ARGS)

soak: install
	$(BIN)/python -m bench.soak $(ARGS)

fuzz: install .venv/has-fuzz
	for target in text bytes fit changes; do \
		$(BIN)/python -m tests.fuzz $$target -max_total_time=120 $(ARGS) || exit; \
	done

mirrors:
	GOTOOLCHAIN=go1.27.3 go -C tools/mirrors run . $(CURDIR)/proto

tools:
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools --channel conda-forge $(TOOLS)
	for version in $(OLDER_SERVERS); do \
		micromamba create --yes --quiet --prefix $(CURDIR)/.tools/$${version%.*} --channel conda-forge \
			kubernetes-server=$$version || exit; \
	done
