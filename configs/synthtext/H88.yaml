# Step 0: five epochs of SynthText.
_BASE_: ../Base-Paper.yaml
MODEL:
  BACKBONE:
    NAME: build_hourglass_backbone
DATASETS:
  TRAIN: [synthtext]
SOLVER:
  BASE_LR: 0.0002
  MAX_ITER: 134180
OUTPUT_DIR: output/synthtext/H88
