# The embedded model with its weights, for inference and --eval-only. docs/model_card.md has its recipe.
_BASE_: Base-Lite.yaml
MODEL:
  WEIGHTS: charnet://lite
  CHARNET:
    READING:
      FINDER: true
      TEMPERATURE: 2.2
      TEXT_THRESHOLD: 0.5
DATASETS:
  TEST: [icdar2015_test]
OUTPUT_DIR: output/lite
