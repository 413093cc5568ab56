# A further round of training for the embedded model's backbone and head, from their own weights. It drops the line network.
_BASE_: lite_from_imagenet.yaml
MODEL:
  WEIGHTS: charnet://lite
  BACKBONE:
    FREEZE_AT: 0
SYNTH:
  SCENE_SHARE: 0.55
  WORD_SHARE: 0.8
SOLVER:
  IMS_PER_BATCH: 32
  MAX_ITER: 6400
  WEIGHT_DECAY: 0.04
  HOLD: 0.0
  POLY_POWER: 1.3
  WARMUP_ITERS: 100
  CHECKPOINT_PERIOD: 100
RELABEL:
  STEPS: [0]
TEST:
  EVAL_PERIOD: 1600
OUTPUT_DIR: output/lite_continued
