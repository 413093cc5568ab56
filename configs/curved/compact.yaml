# The embedded model with a direction field added, trained further on rendered arcs, circles and waves.
_BASE_: ../lite_from_imagenet.yaml
MODEL:
  WEIGHTS: charnet://lite
  CHARNET:
    HEAD:
      DIRECTION_FIELD: true
DATASETS:
  TRAIN: []
  TEST: []
INPUT:
  CANVAS_SHARE: 0.3
SYNTH:
  CURVED: 0.8
SOLVER:
  BASE_LR: 0.002
  MAX_ITER: 1000
RELABEL:
  STEPS: []
TEST:
  EVAL_PERIOD: 0
  PROTOCOLS: [deteval, totaltext-e2e]
OUTPUT_DIR: output/curved/compact
