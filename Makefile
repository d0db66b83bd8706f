PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
SOURCES := pyproject.toml setup.py cpp/CMakeLists.txt \
	$(shell find cpp/include cpp/src cpp/models src/fercore/bindings -type f)
C_FILES = $(shell find cpp src/fercore/bindings -name '*.[ch]pp' -o -name '*.[ch]')
COMMIT ?= HEAD

.PHONY: demo test lint bench bench-compare native

demo: $(VENV)/.installed
	$(BIN)/ferpy demo --annotate demo.png

test: $(VENV)/.test native
	build/native/tests/fercore_tests build/portrait.ppm
	$(BIN)/pytest

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)

bench: $(VENV)/.bench
	$(BIN)/python -m bench $(ARGS)

bench-compare: $(VENV)/.bench
	$(BIN)/python -m bench.compare $(COMMIT)

native: build/portrait.ppm | $(BIN)/cmake
	$(BIN)/cmake -GNinja -S cpp -B build/native -DFERCORE_TESTS=ON -DFERCORE_WERROR=$(or $(FERCORE_WERROR),OFF)
	$(BIN)/cmake --build build/native

build/portrait.ppm: | $(VENV)/.installed
	mkdir -p build
	$(BIN)/python -c "import ferpy.cli.info as i, PIL.Image as p; p.open(i.sample_portrait()).save('$@')"

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(SOURCES) | $(BIN)/python
	@echo "Installing into $(VENV) and compiling the C++ core, which takes a few minutes..."
	$(BIN)/pip install --quiet --editable .
	touch $@

$(BIN)/cmake: | $(BIN)/python
	$(BIN)/pip install --quiet cmake ninja

# An extra's packages alone: installing the extra itself would build the core again.
$(addprefix $(VENV)/.,test lint bench training): $(VENV)/.%: $(VENV)/.installed
	$(BIN)/python -c "import importlib.metadata as m; print(*m.requires('fercore'), sep='\n')" \
		| sed -n 's/; *extra == .$*.$$//p' > $@.txt
	$(BIN)/pip install --quiet --requirement $@.txt
	touch $@
