PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KENLM := kenlm-0.3.0
KENLM_TOOLS := build/kenlm-tools
KENLM_WHEEL := build/kenlm-wheel
CLIENTS := build/clients
# mecab-python3 is built from source, and uses a macro that Python 3.15 lacks.
OLD_WEAKREF := -DPyWeakref_GET_OBJECT(r)=(((PyWeakReference*)(r))->wr_object)

.PHONY: demo test peers bench clients

demo: $(VENV)/demo-installed
	PATH="$(abspath $(BIN)):$$PATH" sh examples/demo.sh build/demo

# Kernels check no bounds in use, so the tests run with Numba's checks on.
test: $(VENV)/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n logical --maxprocesses 4 --dist loadfile

bench: peers
	$(BIN)/python -m benchmarks $(ONLY)

# Real programs, in an environment without the peers, must give the results that they give with them.
clients: $(CLIENTS)/installed
	$(CLIENTS)/venv/bin/python -m clients $(ONLY)

# pyctcdecode goes in without its dependencies, among which is a NumPy older than ours.
$(CLIENTS)/installed: pyproject.toml $(KENLM_WHEEL)/built
	$(PYTHON) -m venv $(CLIENTS)/venv
	$(CLIENTS)/venv/bin/pip install -q -e '.[ja,ko]' unidic-lite transformers sacrebleu konlpy \
		pygtrie hypothesis pytest
	$(CLIENTS)/venv/bin/pip install -q --no-deps pyctcdecode
	$(CLIENTS)/venv/bin/pip install -q --no-deps --upgrade --target $(CLIENTS)/ctc-with-tests \
		pyctcdecode==0.4.0
	CPPFLAGS="$(OLD_WEAKREF)" \
		$(CLIENTS)/venv/bin/pip install -q --no-deps --upgrade --target $(CLIENTS)/peers \
		fugashi mecab-python3 mecab-ko $(KENLM_WHEEL)/*.whl
	touch $@

# What tests and benchmarks compare against. Needs the packages in benchmarks/debian-packages.txt.
peers: $(VENV)/peers-installed $(BIN)/lmplz

# The demo does without PyTorch, which is a large download.
$(VENV)/demo-installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e '.[ja,ko]'
	touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

$(VENV)/peers-installed: $(VENV)/installed $(KENLM_WHEEL)/built
	$(BIN)/pip install -q -e '.[peers]' $(KENLM_WHEEL)/*.whl
	touch $@

$(BIN)/lmplz: build/kenlm/bin/lmplz | $(VENV)/installed
	cp build/kenlm/bin/build_binary build/kenlm/bin/query build/kenlm/bin/lmplz $(BIN)

# In an environment of its own, so that `make -j` can build KenLM while the rest installs.
build/$(KENLM):
	$(PYTHON) -m venv $(KENLM_TOOLS)
	$(KENLM_TOOLS)/bin/pip install -q cython
	$(KENLM_TOOLS)/bin/pip download -q --no-deps --no-binary kenlm -d build $(subst -,==,$(KENLM))
	tar -xf build/$(KENLM).tar.gz -C build

# KenLM ships the output of an old Cython, which does not compile for today's Python.
$(KENLM_WHEEL)/built: | build/$(KENLM)
	cd build/$(KENLM) && $(abspath $(KENLM_TOOLS))/bin/cython --cplus -2 python/kenlm.pyx
	$(KENLM_TOOLS)/bin/pip wheel -q --no-deps -w $(KENLM_WHEEL) build/$(KENLM)
	touch $@

build/kenlm/bin/lmplz: | build/$(KENLM)
	cmake -S build/$(KENLM) -B build/kenlm -DCMAKE_BUILD_TYPE=Release -DENABLE_INTERPOLATE=OFF
	cmake --build build/kenlm -j 2 --target lmplz build_binary query
