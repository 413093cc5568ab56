MODEL:
  META_ARCHITECTURE: CharNet
  PIXEL_MEAN: [123.675, 116.28, 103.53]
  PIXEL_STD: [58.395, 57.12, 57.375]
  BACKBONE:
    FREEZE_AT: 0
  RESNETS:
    NORM: BN
INPUT:
  FORMAT: RGB
  # The model sizes pictures itself, by MODEL.CHARNET.READING.
  MIN_SIZE_TEST: 0
DATALOADER:
  # Crops are square, and workers that group can only work two pictures ahead.
  ASPECT_RATIO_GROUPING: false
  # Pictures without text teach what is not text.
  FILTER_EMPTY_ANNOTATIONS: false
SOLVER:
  # With no steps, CharNetTrainer lowers the rate by HOLD and POLY_POWER.
  STEPS: []
VERSION: 2
