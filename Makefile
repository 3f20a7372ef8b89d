# Every target does its own set-up in .venv. The editable install rebuilds changed sources on import.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

BUILD := build/python
SETUP := -Dwerror=true
INSTALL := $(BIN)/pip install --quiet --no-build-isolation -Cbuild-dir=$(BUILD) \
	$(addprefix -Csetup-args=,$(SETUP))
C_FILES = $(shell find include src tests examples -name '*.[ch]')

.PHONY: build demo test test-arm test-browser test-install test-oldest test-postgres test-pythons test-windows sanitize sanitize-c sanitize-python lint format docs bench quality study clean

build: $(VENV)/.has-package
	@ninja --quiet -C $(BUILD)

demo: build
	$(BIN)/python examples/demo.py

# Two processes share the cores, so idle OpenMP threads must sleep.
test: build $(VENV)/.has-test
	OMP_WAIT_POLICY=passive $(TEST_ENV) $(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# Needs Debian's gcc-aarch64-linux-gnu and qemu-user.
test-arm: $(VENV)/.has-tools
	meson setup --reconfigure build/arm --cross-file tests/native/aarch64.ini -Dpython=false -Dwerror=true
	meson test -C build/arm --verbose compare_isas

# Needs Debian's gcc-mingw-w64-x86-64-posix, wine and wine64.
test-windows: $(VENV)/.has-tools
	bash tests/install/windows.sh $(ARGS)

# The newest CPython, with the GIL and without. Needs micromamba.
test-pythons:
	bash tests/install/pythons.sh $(ARGS)

# Needs Debian's chromium. It leaves each page and its screenshots in build/browser.
test-browser: build $(VENV)/.has-test $(VENV)/.has-browser
	$(BIN)/pytest tests/browser/check_report.py --basetemp build/browser $(ARGS)

# Needs Debian's postgresql. It runs the tests of SQL on a private server.
test-postgres: build $(VENV)/.has-test
	bash tests/postgres.sh $(BIN)/pytest tests/test_sql.py tests/test_score_anywhere.py $(ARGS)

# Installs the committed tree in every supported way. Needs g++, clang, libomp and pkg-config.
test-install: $(VENV)/.has-tools
	bash tests/install/run.sh $(ARGS)

# Tests what touches other libraries on the oldest versions that pyproject.toml allows. That
# environment borrows this one's editable install, so nothing is compiled again. The oldest Dask
# hangs as it closes a cluster whose worker was killed, so that test runs only in `make test`.
OLDEST := build/oldest
test-oldest: build
	$(BIN)/pip install --quiet uv
	$(PYTHON) -m venv --clear --without-pip $(OLDEST)
	uv pip install --quiet --python $(OLDEST) --resolution lowest-direct -r pyproject.toml --extra test
	cp -r $(VENV)/lib/python*/site-packages/*catclust* $(OLDEST)/lib/python*/site-packages
	$(OLDEST)/bin/pytest -W 'ignore::pyparsing.PyparsingDeprecationWarning' \
		$(patsubst %,tests/test_%.py,tables containers lazy_sources estimators storage released_files sql dask docs) -k 'not loses_a_worker' $(ARGS)

SANITIZERS := -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1 -Ddebug=true
export UBSAN_OPTIONS := halt_on_error=1:print_stacktrace=1

sanitize: sanitize-c sanitize-python

sanitize-c: $(VENV)/.has-tools
	meson setup --reconfigure build/sanitize-c -Dpython=false $(SANITIZERS)
	meson test -C build/sanitize-c --verbose compare_isas fuzz_arguments fuzz_models inject_faults

# Python is not built with the sanitizer, so its runtime is preloaded, with the C++ one whose throws
# it wraps. Python leaks at exit by design. A report must not be lost in pytest's capture.
# The tests of types, docs, pictures and SQL are about Python code, and are left out for time.
sanitize-python: ASAN = detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=8
sanitize-python: PYTHON_ONLY = $(patsubst %,--ignore=tests/test_%.py,typing docs plot report sql study)
sanitize-python: PRELOAD = $(foreach name,libasan.so libstdc++.so.6,$(shell $(CC) -print-file-name=$(name)))
sanitize-python:
	$(MAKE) test VENV=build/sanitize-venv BUILD=build/sanitize-python SETUP='$(SANITIZERS)' \
		TEST_ENV='LD_PRELOAD="$(PRELOAD)" ASAN_OPTIONS=$(ASAN)' \
		ARGS='--capture=sys $(PYTHON_ONLY) $(ARGS)'

# mypy reads the types of the optional dependencies, which the tests install.
lint: build $(VENV)/.has-test $(VENV)/.has-lint
	ruff check .
	ruff format --check .
	mypy
	cython-lint $(wildcard src/catclust/_native/*.pyx src/catclust/_native/*.pxd)
	clang-format --dry-run --Werror $(C_FILES)

format: $(VENV)/.has-lint
	ruff format .
	clang-format -i $(C_FILES)
	ruff check --fix .

# The manual, from build/docs/html/index.html. It runs the examples, and fetches nothing.
docs: build $(VENV)/.has-docs
	rm -rf docs/generated
	sphinx-build --fail-on-warning --fresh-env --quiet --doctree-dir build/docs/doctrees docs build/docs/html

bench: build $(VENV)/.has-test $(VENV)/.has-bench
	$(BIN)/pytest bench --benchmark-quiet $(ARGS)

quality: build $(VENV)/.has-test $(VENV)/.has-bench
	$(BIN)/python -m bench.quality $(ARGS)

study: build $(VENV)/.has-test
	$(BIN)/python -m bench.study

clean:
	rm -rf build docs/generated $(VENV)

$(VENV)/.has-tools:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet meson-python ninja cython numpy
	touch $@

$(VENV)/.has-package: $(VENV)/.has-tools pyproject.toml
	$(INSTALL) --editable .
	touch $@

$(VENV)/.has-%: $(VENV)/.has-package
	$(INSTALL) --editable '.[$*]'
	touch $@
