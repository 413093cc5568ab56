# Step 0: five epochs of SynthText.
_BASE_: ../Base-Paper.yaml
MODEL:
  WEIGHTS: timm://resnet50.a1_in1k
  BACKBONE:
    NAME: build_resnet_backbone
  RESNETS:
    DEPTH: 50
    STRIDE_IN_1X1: false  # as timm's weights need
    OUT_FEATURES: [res2, res3, res4, res5]
  CHARNET:
    NECK:
      WIDTHS: [256, 128]
DATASETS:
  TRAIN: [synthtext]
SOLVER:
  BASE_LR: 0.0002
  MAX_ITER: 134180
OUTPUT_DIR: output/synthtext/R50
