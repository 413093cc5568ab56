# Steps 1 to 3: 100, 400 and 800 epochs, each after a relabelling.
_BASE_: ../synthtext/H57.yaml
MODEL:
  WEIGHTS: output/synthtext/H57/model_final.safetensors
  CHARNET:
    HEAD:
      DIRECTION_FIELD: true
    READING:
      MEGAPIXELS: [1.2]
DATASETS:
  TRAIN: [totaltext_train]
  TEST: [totaltext_test]
SOLVER:
  BASE_LR: 0.002
  MAX_ITER: 50984
RELABEL:
  STEPS: [0, 3922, 19609]
TEST:
  PROTOCOLS: [deteval, totaltext-e2e]
OUTPUT_DIR: output/totaltext/H57
