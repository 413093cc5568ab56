BIN := .conda/bin
READY := .conda/.ready
TRAIN := $(BIN)/python train_net.py --resume --config-file
ROUNDS := 6

.PHONY: demo test env model

demo: $(READY)
	$(BIN)/charnet spot docs/demo.jpg --draw --output output/demo

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

env: $(READY)

# Retrains the embedded model, or resumes that; OPTS takes KEY VALUE pairs. docs/model_card.md lists the data that it needs.
model: $(READY)
	$(TRAIN) configs/lite_from_imagenet.yaml OUTPUT_DIR output/lite_1 $(OPTS)
	for round in $$(seq 2 $(ROUNDS)); do \
		$(TRAIN) configs/lite_continued.yaml OUTPUT_DIR output/lite_$$round \
			MODEL.WEIGHTS output/lite_$$((round - 1))/model_final.safetensors $(OPTS) || exit; \
	done
	$(TRAIN) configs/lite_lines.yaml MODEL.WEIGHTS output/lite_$(ROUNDS)/model_final.safetensors $(OPTS)
	$(BIN)/python tools/train_finder.py MODEL.WEIGHTS output/lite_lines/model_final.safetensors $(OPTS)
	$(BIN)/python tools/embed_weights.py output/lite_finder/model_final.safetensors

$(READY): environment.yml setup.py
	python3 tools/create_env.py
	$(BIN)/python -m pip install --quiet --editable ".[train,dev]"
	touch $@
