# `make demo` and `make test` set up .venv by themselves.
SHELL := bash
.SHELLFLAGS := -o pipefail -ec
# Python 3.15 has no onnxruntime yet, and no wheel of orjson.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint fuzz wheel man reproduce bench bench-features training clean

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-plain: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

demo: $(VENV)/installed-plain
	echo "What a lovely day" | emo-vad
	emo-tokenize < examples/reviews.jsonl | emo-vad --lexicon wkb --weight tfidf | emo-map-be | emo-eval --metric r,rmse

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -q -n 2 --dist loadgroup

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The kernels' property tests with many random examples, on a copy that is compiled with AddressSanitizer.
fuzz: $(VENV)/installed-dev
	rm -rf build/fuzz && mkdir -p build/fuzz && cp -r emotools examples tests training pyproject.toml build/fuzz
	rm -f build/fuzz/emotools/kernels/*.so
	CFLAGS=-fsanitize=address LDFLAGS=-fsanitize=address $(BIN)/python -P build/fuzz/emotools/kernels/build.py
	cd build/fuzz && LD_PRELOAD=$$($(CC) -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
		$(BIN)/python -m pytest -q -s --hypothesis-profile fuzz -k 'not uncompiled' \
		tests/test_kernels.py tests/test_contextual_kernels.py tests/test_tokenizer.py tests/test_byte_columns.py

wheel: | $(BIN)/python
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

man: $(VENV)/installed-plain
	$(BIN)/python docs/man_pages.py

# These need the data sets: ../shared/data, or the directory that EMOTOOLS_DATA names.
# SECTIONS="a b" selects sections; bench/__init__.py lists the other settings.
reproduce: $(VENV)/installed-bench
	$(BIN)/python -m bench.reproduce $(SECTIONS)

bench: $(VENV)/installed-bench
	$(BIN)/python -m bench.speed $(SECTIONS)

bench-features: $(VENV)/installed-bench
	$(BIN)/python -m bench.features $(SECTIONS)

training: $(VENV)/installed-plain
	$(MAKE) -f training/Makefile PYTHON=$(PYTHON) PLAIN=$(BIN)/python

clean:
	rm -rf build dist emotools/kernels/*.so $(VENV)
