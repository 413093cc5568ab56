# Trains the embedded model's line network further, and nothing else. From weights that have none, it starts one.
# docs/model_card.md says what $CHARNET_SYNTH holds.
_BASE_: Base-Lite.yaml
MODEL:
  WEIGHTS: charnet://lite
  CHARNET:
    LINES:
      ALONE: true
      FREEZE_AT: 1
DATASETS:
  TRAIN: [icdar2015_train, $CHARNET_SYNTH/receipts/teacher.jsonl, $CHARNET_SYNTH/trash/teacher.jsonl]
  TRAIN_WEIGHTS: [12, 7, 1]
  TEST: [icdar2015_val]
INPUT:
  ANY_CASE: true
  LINE_ROW: 512
SYNTH:
  LINE_SHARE: 0.84
  LINE_REPEATS: 1.7
  FONTS: [$CHARNET_SYNTH/fonts, $CHARNET_SYNTH/everyday_fonts]
  DISPLAY_FONTS: [$CHARNET_SYNTH/segment_fonts]
  FOREIGN_FONTS: [$CHARNET_SYNTH/foreign_fonts]
  BACKGROUNDS: [$CHARNET_SYNTH/backgrounds]
  WORDS: [$CHARNET_SYNTH/scene_words.tsv, $CHARNET_SYNTH/words/en.tsv]
  LANGUAGES: [$CHARNET_SYNTH/words]
  # Illegible or not letters.
  EXCLUDE: [redacted*, adobeblank*, codystar*, monofett*, almendradisplay*, londrinaoutline*, leaguescript*, "*hairline*"]
SOLVER:
  AMP:
    ENABLED: true
  IMS_PER_BATCH: 14
  MAX_ITER: 42000
  HOLD: 0.2
  AVERAGE_STEPS: 100
TEST:
  EVAL_PERIOD: 2000
OUTPUT_DIR: output/lite_lines
