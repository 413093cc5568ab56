"""From the network's dense maps to words and characters, as in the paper, on NumPy arrays alone.

select_cells     maps (H, W, channels)  ->  the N cells of each branch that score enough
find_words       word cells             ->  W outlines
find_characters  character cells        ->  K characters in reading order, with probabilities (K, classes)
spell_out        outlines, characters   ->  W candidates
"""
