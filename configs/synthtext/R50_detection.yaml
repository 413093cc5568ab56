_BASE_: R50.yaml
MODEL:
  CHARNET:
    HEAD:
      CHARACTERS: false
OUTPUT_DIR: output/synthtext/R50_detection
