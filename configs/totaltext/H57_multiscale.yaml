# For --eval-only, on what its base config trained.
_BASE_: H57.yaml
MODEL:
  WEIGHTS: output/totaltext/H57/model_final.safetensors
  CHARNET:
    READING:
      MEGAPIXELS: [0.3, 0.6, 1.2, 2.4]
