# Trains a small model from nothing, through two relabellings, in about three minutes. It needs no data.
_BASE_: Base-Lite.yaml
MODEL:
  BACKBONE:
    FREEZE_AT: 0
  RESNETS:
    STEM_OUT_CHANNELS: 32
  CHARNET:
    COMPACT_BLOCKS: [1, 1, 1]
    NECK:
      WIDTHS: [48, 64]
      DILATIONS: [2]
    HEAD:
      READER_WIDTH: 64
      CONTEXT_DILATIONS: []
    FINDER_WIDTHS: []
    LINES:
      DILATIONS: []
    READING:
      SPELLING_WEIGHT: 0.4
      MAX_ENLARGEMENT: 1.0
      ADAPTIVE: false
      DETECTION_THRESHOLD: 0.6
      TEXT_THRESHOLD: 0.1
DATASETS:
  TRAIN: [rendered_train]
  TEST: [rendered_val]
INPUT:
  READ_SCENES: 1.0
SYNTH:
  SCENE_SHARE: 0.5
  HEIGHTS: [12, 32]
  TURNED: 0.0
  CURVED: 0.0
  STACKED: 0.0
  DEGRADED: 0.3
SOLVER:
  IMS_PER_BATCH: 6
  BASE_LR: 0.005
  MAX_ITER: 1500
  AVERAGE_STEPS: 50
RELABEL:
  STEPS: [500, 1000]
TEST:
  EVAL_PERIOD: 500
OUTPUT_DIR: output/quick
