# For tools/train_finder.py, which trains the embedded model's finder and nothing else.
_BASE_: lite_lines.yaml
MODEL:
  CHARNET:
    LINES:
      ALONE: false
DATASETS:
  TRAIN:
    - icdar2015_train
    - $CHARNET_SYNTH/receipts/words.jsonl
    - $CHARNET_SYNTH/cars/words.jsonl
    - $CHARNET_SYNTH/grocery/words.jsonl
    - $CHARNET_SYNTH/barcodes/words.jsonl
  TRAIN_WEIGHTS: [78, 12, 5, 3, 2]
INPUT:
  CANVAS_SHARE: 0.0
  TEXT_CROP:
    WORD_HEIGHTS: [9.0, 52.0]
    PER_PICTURE: 3
SYNTH:
  SCENE_SHARE: 0.45
  HEIGHTS: [7.0, 76.0]
SOLVER:
  IMS_PER_BATCH: 12
  BASE_LR: 0.002
  WEIGHT_DECAY: 0.03
  HOLD: 0.1
OUTPUT_DIR: output/lite_finder
