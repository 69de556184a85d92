"""What is expected of each metric before any rating is seen.

Read sentences hold almost no fillers, long pauses or monotones, so the ratings cannot say what those cost. The
expected effects here stand in for them; wherever the ratings do speak, they move the curve.
"""

from prosody_core.training.ramps import Rubric

RUBRICS = {
    "fluency": {
        "syllables_per_second": Rubric((0.6, 1.4, 2.2, 3.0), 1.4),
        "words_per_second": Rubric((0.5, 1.2, 1.9), 0.7),
        "articulation_rate": Rubric((1.6, 2.4, 3.2, 4.2), 1.0),
        "rushing": Rubric((0, 0.75, 2.5), 4.8),
        "mean_length_of_run": Rubric((1, 2.5, 4, 5.5), 1.0),
        # Natives are silent for a quarter of the time, and that costs nothing.
        "pause_time_share": Rubric((0.28, 0.45, 0.7), 2.0),
        "mean_silence_seconds": Rubric((0.7, 1.2, 2.5), 1.0),
        "silences_per_word": Rubric((0.15, 0.3, 0.5, 0.9), 1.1),
        "long_pauses_per_word": Rubric((0.1, 0.25, 0.5), 1.1),
        "within_phrase_pauses_per_word": Rubric((0, 0.12, 0.25, 0.6), 1.6),
        "fillers_per_word": Rubric((0.03, 0.15, 0.4), 1.6),
        "repeats_per_word": Rubric((0.01, 0.1, 0.3), 1.3),
    },
    "intonation": {
        # It catches a wrong tune. More of it than this is typical of reading aloud, and no sign of skill.
        "tune_agreement": Rubric((-0.3, 0, 0.2), 3.6),
        "pitch_movement_agreement": Rubric((0.08, 0.2, 0.32, 0.5), 3.6),
        "unaccented_pitch_movement": Rubric((0, 0.25, 0.6), 3.0),
        "tune_continuity": Rubric((0, 0.25, 0.45), 2.8),
        # Width counts only until the tune can be heard, so that a calm voice does as well as a lively one.
        "pitch_sd_semitones": Rubric((0.2, 0.7, 1.3), 1.8),
        "pitch_step_semitones": Rubric((0.15, 0.5, 1.0), 1.0),
    },
    "rhythm": {
        # The best knots lie beyond nearly every native, so that the top of the scale still tells speakers apart.
        "vowel_timing_error": Rubric((0.4, 1.15, 1.4, 1.75), 2.1),
        "consonant_timing_error": Rubric((0.4, 1.15, 1.35, 1.65), 1.8),
        "syllable_timing_agreement": Rubric((0.1, 0.35, 0.55, 1.0), 2.4),
        "long_short_alternation": Rubric((0.05, 0.3, 0.55, 1.05), 3.0),
        "weak_vowel_stretch": Rubric((-0.15, 0.2, 0.5), 1.4),
        # These two end at the median native, so that overdoing the stresses earns nothing.
        "strong_syllable_length": Rubric((0, 0.25, 0.45), 2.0),
        "strong_syllable_loudness_db": Rubric((-0.5, 1, 2.5), 2.0),
        # These three end below ordinary speech: they notice only syllables of nearly one length.
        "syllable_length_variety": Rubric((0.45, 0.62, 0.8), 2.0),
        "syllable_npvi": Rubric((15, 26, 36), 1.4),
        "syllable_varco": Rubric((12, 21, 30), 1.4),
    },
    "pronunciation": {
        "sound_clarity": Rubric((4, 6, 7.5, 8.5, 9.5), 4.0),
        "word_accuracy": Rubric((6.5, 8.3, 9.4, 9.9), 1.0),
        "vowel_accuracy": Rubric((7.5, 9, 9.8), 0.5),
        "consonant_accuracy": Rubric((7.5, 9, 9.8), 0.5),
        "poorly_said_word_share": Rubric((0, 0.1, 0.4), 0.8),
        "stress_errors_per_word": Rubric((0.15, 0.35, 0.7), 0.3),
    },
}
