"""Syllables, pauses, disfluencies, stresses and boundary tones."""
