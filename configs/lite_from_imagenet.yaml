# The first round of the embedded model's backbone and head. docs/model_card.md says what $CHARNET_SYNTH holds.
_BASE_: Base-Lite.yaml
MODEL:
  WEIGHTS: timm://resnet18.a1_in1k
  CHARNET:
    FINDER_WIDTHS: []
    LINES:
      DILATIONS: []
DATASETS:
  TRAIN: [icdar2015_train]
  TEST: [icdar2015_val]
INPUT:
  ANY_CASE: true
SYNTH:
  FONTS: [$CHARNET_SYNTH/fonts, $CHARNET_SYNTH/common_fonts, $CHARNET_SYNTH/display_fonts]
  BACKGROUNDS: [$CHARNET_SYNTH/backgrounds]
  WORDS: [$CHARNET_SYNTH/scene_words.tsv, $CHARNET_SYNTH/english.tsv]
  EXCLUDE: [
    # Illegible or not letters.
    redacted*, adobeblank*, codystar*, monofett*, almendradisplay*, londrinaoutline*, leaguescript*, "*hairline*",
    # Held out for validation.
    "k*", "v*", "*9.jpg",
  ]
SOLVER:
  AMP:
    ENABLED: true
  MAX_ITER: 14000
RELABEL:
  STEPS: [1000, 2000, 3000, 5000, 8000, 11000]
TEST:
  EVAL_PERIOD: 1000
OUTPUT_DIR: output/lite_from_imagenet
