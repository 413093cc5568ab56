# The embedded model, trained further on your data. Set DATASETS.TRAIN and DATASETS.TEST.
_BASE_: Base-Lite.yaml
MODEL:
  WEIGHTS: charnet://lite
  CHARNET:
    READING:
      SPLIT_AT_GAPS: false  # Your labels may hold several words each.
      SPELLING_WEIGHT: 0.0  # 0.6 helps if your text is mostly words.
      TEXT_THRESHOLD: 0.5  # Scores are lower without spelling.
SYNTH:
  WORD_SHARE: 0.5
SOLVER:
  BASE_LR: 0.002
  MAX_ITER: 1500
  HOLD: 0.3
RELABEL:
  STEPS: [200, 700]
TEST:
  EVAL_PERIOD: 500
OUTPUT_DIR: output/finetune
