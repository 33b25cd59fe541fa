"""Speech recognition: the phonetic typewriter and an isolated-word recognizer."""
