BIN := .conda/bin
READY := .conda/.ready

.PHONY: demo test env model

demo: $(READY)
	$(BIN)/charnet spot docs/demo.jpg --draw --output output/demo

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

env: $(READY)

# Retrains the embedded model, or resumes that. docs/model_card.md lists the data that it needs.
model: $(READY)
	$(BIN)/python train_net.py --resume --config-file configs/lite_from_imagenet.yaml
	$(BIN)/python train_net.py --resume --config-file configs/lite_continued.yaml MODEL.WEIGHTS output/lite/model_final.safetensors
	$(BIN)/python tools/embed_weights.py output/lite_continued/model_final.safetensors

$(READY): environment.yml setup.py
	python3 tools/create_env.py
	$(BIN)/python -m pip install --quiet --editable ".[train,dev]"
	touch $@
