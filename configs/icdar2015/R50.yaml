# Steps 1 to 3: 100, 400 and 800 epochs, each after a relabelling.
_BASE_: ../synthtext/R50.yaml
MODEL:
  WEIGHTS: output/synthtext/R50/model_final.safetensors
DATASETS:
  TRAIN: [icdar2015_trainval]
  TEST: [icdar2015_test]
SOLVER:
  BASE_LR: 0.002
  MAX_ITER: 40625
RELABEL:
  STEPS: [0, 3125, 15625]
OUTPUT_DIR: output/icdar2015/R50
