"""Training: the trainer, its solver and checkpoints, and iterative character detection."""
