PYTHON ?= python3
BIN := .venv/bin
PROTOS := $(shell find proto -name '*.proto')

.PHONY: install run test

install: .venv/installed

# Installing also generates the stubs, so a changed proto installs again.
.venv/installed: pyproject.toml hatch_build.py $(PROTOS)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[test]'
	touch $@

run: install
	$(BIN)/kubeverdict serve

test: install
	$(BIN)/pytest -q
