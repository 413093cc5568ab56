"""The parts of benchmark.py and score_settings.py."""
