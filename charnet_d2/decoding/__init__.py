"""From the network's dense maps to words and characters, on NumPy arrays alone."""
