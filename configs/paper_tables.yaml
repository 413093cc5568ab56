# What every arm of tools/paper_tables.py shares: the compact model, trained and read in the paper's way.
_BASE_: Base-Lite.yaml
MODEL:
  WEIGHTS: timm://resnet18.a1_in1k
  CHARNET:
    HEAD:
      # It comes with the character branch, so it would give one arm of Table 3 a deeper word branch.
      CONTEXT_DILATIONS: []
    FINDER_WIDTHS: []
    LINES:
      DILATIONS: []
    READING:
      MEGAPIXELS: [1.44]
      ADAPTIVE: false
      LOOKS: 0
      SPELLING_WEIGHT: 0.0
      DETECTION_THRESHOLD: 0.8
      TEXT_THRESHOLD: 0.3
DATASETS:
  TRAIN: [icdar2015_train]
  TEST: [icdar2015_val]
INPUT:
  ANY_CASE: true
  CANVAS_SHARE: 0.0
  READ_SCENES: 1.0
SOLVER:
  MAX_ITER: 3000
  KEEP_CHECKPOINTS: 1
RELABEL:
  STRAIGHTEN: false
OUTPUT_DIR: output/paper_tables
