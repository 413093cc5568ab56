# What every arm of tools/paper_tables.py shares: the compact model, read in the paper's way.
_BASE_: Base-Lite.yaml
MODEL:
  WEIGHTS: timm://resnet18.a1_in1k
  CHARNET:
    HEAD:
      # It comes with the character branch, so it would give one arm of Table 3 a deeper word branch.
      CONTEXT_DILATIONS: []
    FINDER_WIDTHS: []
    LINES:
      DILATIONS: []
    READING:
      MEGAPIXELS: [1.44]
      ADAPTIVE: false
      LOOKS: 0
      SPELLING_WEIGHT: 0.0
      DETECTION_THRESHOLD: 0.8
      TEXT_THRESHOLD: 0.3
DATASETS:
  TRAIN: [icdar2015_train]
  TEST: [icdar2015_val]
INPUT:
  ANY_CASE: true
  READ_SCENES: 1.0
  TEXT_CROP:
    SIZE: 224
    WORD_HEIGHTS: [14.0, 48.0]
    TURNED: 0.0
SYNTH:
  FONTS: [$CHARNET_SYNTH/fonts]
  BACKGROUNDS: [$CHARNET_SYNTH/backgrounds]
  WORDS: [$CHARNET_SYNTH/scene_words.tsv, $CHARNET_SYNTH/words/en.tsv]
  # Illegible or not letters.
  EXCLUDE: [redacted*, adobeblank*, codystar*, monofett*, almendradisplay*, londrinaoutline*, leaguescript*, "*hairline*"]
  # So short a run learns only plain text.
  HEIGHTS: [9, 36]
  TURNED: 0.0
  CURVED: 0.0
  STACKED: 0.0
SOLVER:
  IMS_PER_BATCH: 6
  MAX_ITER: 800
  AVERAGE_STEPS: 50
  KEEP_CHECKPOINTS: 1
OUTPUT_DIR: output/paper_tables
