# The development and training environment. `make env` builds it in .conda/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - detectron2=0.6=cpu*
  - pytorch=2.10
  - numpy=2.4
  - pillow=12
  - pip
  - pycocotools=2.0
  - safetensors=0.8
  - shapely=2.2
  - tensorboard=2.20
  # The renderer's default fonts and words.
  - open-fonts=0.7.0
  - aoo-mozilla-en-dict-us=2024.03.01
