# Table 3: the detector alone.
_BASE_: R50.yaml
MODEL:
  WEIGHTS: output/synthtext/R50_detection/model_final.safetensors
  CHARNET:
    HEAD:
      CHARACTERS: false
SOLVER:
  RESTART_ON_RELABEL: false
RELABEL:
  STEPS: []
TEST:
  PROTOCOLS: [det]
OUTPUT_DIR: output/icdar2015/R50_detection
