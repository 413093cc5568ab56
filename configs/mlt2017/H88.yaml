# Steps 1 to 3: 100, 400 and 800 epochs, each after a relabelling.
_BASE_: ../synthtext/H88.yaml
MODEL:
  WEIGHTS: output/synthtext/H88/model_final.safetensors
DATASETS:
  TRAIN: [mlt2017_train]
  TEST: [mlt2017_val]
SOLVER:
  BASE_LR: 0.002
  MAX_ITER: 292500
RELABEL:
  STEPS: [0, 22500, 112500]
TEST:
  PROTOCOLS: [mlt]
OUTPUT_DIR: output/mlt2017/H88
