# A further round of training for the embedded model, from its own weights.
_BASE_: lite_from_imagenet.yaml
MODEL:
  WEIGHTS: charnet://lite
SYNTH:
  SCENE_SHARE: 0.5
  WORD_SHARE: 0.8
SOLVER:
  IMS_PER_BATCH: 16
  MAX_ITER: 12500
  HOLD: 0.3
  WARMUP_ITERS: 100
RELABEL:
  STEPS: [0, 5000, 9000]
TEST:
  EVAL_PERIOD: 2000
OUTPUT_DIR: output/lite_continued
