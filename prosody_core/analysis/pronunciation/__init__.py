"""How well each phone and word was said, and whether the right syllable was stressed."""
