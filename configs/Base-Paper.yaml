# What the paper's models share. docs/paper.md lists the guesses.
_BASE_: Base-CharNet.yaml
MODEL:
  CHARNET:
    ALPHABET: |-
      ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~
INPUT:
  TEXT_CROP:
    PER_PICTURE: 4
SOLVER:
  IMS_PER_BATCH: 32
  BASE_LR: 0.002
  WEIGHT_DECAY: 0.01
  WARMUP_ITERS: 200
  RESTART_ON_RELABEL: true
RELABEL:
  STRAIGHTEN: false
