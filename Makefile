PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOCKED := --quiet --constraint requirements/dev.txt
# uv compiles no bytecode, so without a cache every process would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: example test lint install libraries

example: install
	$(BIN)/luigi --module pipeline TrainChainedAPE
	@$(BIN)/postedit apply output/example --mt output/example/data/test.mt \
		--src output/example/data/test.src --output output/example/test.ape
	@printf '\nSome of the fixes:\n'
	@paste output/example/data/test.mt output/example/test.ape \
		| awk -F '\t' '$$1 != $$2 && shown++ < 5 { print "\n  MT:    " $$1 "\n  Fixed: " $$2 }'

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: libraries
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/kenlm-tried

libraries: $(VENV)/installed

# uv is the quicker at installing torch, which takes gigabytes.
$(VENV)/installed: pyproject.toml requirements/dev.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install $(LOCKED) uv
	$(BIN)/uv pip install $(LOCKED) --python $(BIN)/python --editable '.[dev,pretrained,server]'
	touch $@

$(VENV)/kenlm-tried: $(VENV)/installed
	$(BIN)/python -c 'import kenlm' 2>/dev/null || requirements/install-kenlm $(BIN)/python \
		|| echo 'kenlm could not be built, so the built-in scorer will rank crawls.'
	touch $@
