"""Text itself: the alphabet and spelling; pages, words and characters; reading order."""
