# The embedded model with its weights, for inference and --eval-only. lite_from_imagenet.yaml trained it.
_BASE_: Base-Lite.yaml
MODEL:
  WEIGHTS: charnet://lite
DATASETS:
  TEST: [icdar2015_test]
OUTPUT_DIR: output/lite
