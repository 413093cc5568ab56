# The paper's ResNet-50 model on a short schedule for a CPU, with rendered text for SynthText.
_BASE_: R50.yaml
MODEL:
  WEIGHTS: timm://resnet50.a1_in1k
  BACKBONE:
    FREEZE_AT: 1
  CHARNET:
    READING:
      MEGAPIXELS: [0.92]
DATASETS:
  TRAIN: [icdar2015_train]
  TEST: [icdar2015_val]
INPUT:
  TEXT_CROP:
    SIZE: 224
    WORD_HEIGHTS: [14.0, 48.0]
SYNTH:
  SCENE_SHARE: 0.5
  HEIGHTS: [9, 36]
  TURNED: 0.0
  CURVED: 0.0
  STACKED: 0.0
DATALOADER:
  NUM_WORKERS: 1
SOLVER:
  AMP:
    ENABLED: true
  OPTIMIZER: Muon
  IMS_PER_BATCH: 6
  WARMUP_ITERS: 50
  MAX_ITER: 950
  HOLD: 0.4
  RESTART_ON_RELABEL: false
  AVERAGE_STEPS: 50
  CHECKPOINT_PERIOD: 200
RELABEL:
  STEPS: [450]
  STRAIGHTEN: true
OUTPUT_DIR: output/icdar2015/R50_cpu
