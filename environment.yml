# The development and training environment. `make env` builds it in .conda/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - detectron2=0.6=cpu*
  - pytorch=2.10
  - numpy<2.5
  - pip
  - shapely
  - pycocotools
  - safetensors
  - tensorboard
  - open-fonts
  - aoo-mozilla-en-dict-us
