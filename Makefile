PYTHON ?= python3
BIN := .venv/bin
FOLDERS := benchmarks cli emulator flows gpu heuristics ir oracle solver targets timing toolchain
OLDEST := $(CURDIR)/build/oldest
QUICK_TESTS := tests/api/test_code_object_flow.py tests/api/test_triton_recording.py tests/oracle/checker/test_snippets.py

.PHONY: demo test test-oldest lint

demo: .venv/installed
	mkdir -p build
	$(BIN)/shadowfill solve benchmarks/kernels/attn_fwd_d64.gfx942.s --lds-bytes 16384 -o build/attn_fast.s --time-limit 15

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# On the oldest Python and dependencies, with the package as a user installs it.
test-oldest:
	micromamba create --yes --quiet --prefix $(OLDEST) --channel conda-forge python=3.10 uv
	$(OLDEST)/bin/uv pip install --quiet --python $(OLDEST)/bin/python --resolution lowest-direct \
		--reinstall-package shadowfill '.[triton]' 'pytest>=8'
	$(OLDEST)/bin/python -m pytest -W ignore::DeprecationWarning $(QUICK_TESTS)

# mypy and import-linter do not follow setuptools' folder mapping, so they read a tree of links.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	view=$$(mktemp -d) && trap 'rm -rf "$$view"' EXIT && \
	cp -Rs "$(CURDIR)/api" "$$view/shadowfill" && \
	cp -Rs $(FOLDERS:%="$(CURDIR)/%") "$$view/shadowfill/" && \
	cp -Rs "$(CURDIR)/audit" "$$view/shadowfill/auditors" && \
	MYPYPATH="$$view" $(BIN)/mypy && \
	PYTHONPATH="$$view" $(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,triton]'
	$(BIN)/python -m compileall -q api audit $(FOLDERS)
	$(BIN)/python -m shadowfill.flows.amdgpu.warm_up
	$(BIN)/python -c "from shadowfill.solver.local.kernel_order import warm_up; warm_up()"
	touch $@
