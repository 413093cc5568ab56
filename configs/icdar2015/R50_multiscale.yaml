# For --eval-only, on what its base config trained.
_BASE_: R50.yaml
MODEL:
  WEIGHTS: output/icdar2015/R50/model_final.safetensors
  CHARNET:
    READING:
      MEGAPIXELS: [0.92, 1.84, 2.92, 3.68]
