FRAME = 2  # pixels
BOX_UNIT = 8  # pixels
GAP = 4  # black pixels between crops
