BIN := .conda/bin
READY := .conda/.ready

.PHONY: demo test env

demo: $(READY)
	$(BIN)/charnet spot docs/demo.jpg --draw --output output/demo

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

env: $(READY)

$(READY): environment.yml setup.py
	python3 tools/create_env.py
	$(BIN)/python -m pip install --quiet --editable ".[train,dev]"
	touch $@
