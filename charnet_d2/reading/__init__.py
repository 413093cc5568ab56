"""From pictures to their words, over any `Network`."""
