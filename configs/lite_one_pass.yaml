# The embedded model read as in the paper: one pass over the whole picture, with no crops and no spelling.
# It is the same as `--preset one-pass`.
_BASE_: lite.yaml
MODEL:
  CHARNET:
    READING:
      MEGAPIXELS: [2.92]
      MAX_ENLARGEMENT: 2.0
      ADAPTIVE: false
      LOOKS: 0
      SPELLING_WEIGHT: 0.0
      TEMPERATURE: 1.0
      TEXT_THRESHOLD: 0.5
OUTPUT_DIR: output/lite_one_pass
