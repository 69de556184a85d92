"""What is expected of each metric before any rating is seen.

Read sentences hold almost no fillers, long pauses or monotones, so the ratings cannot say what those cost. The
expected effects here stand in for them; wherever the ratings do speak, they move the curve.
"""

from prosody_core.training.regression import Rubric

RUBRICS = {
    "fluency": {
        "syllables_per_second": Rubric((0.6, 1.4, 2.2, 3.0, 3.8), 1.0),
        "words_per_second": Rubric((0.5, 1.2, 1.9, 2.6), 0.6),
        "articulation_rate": Rubric((1.6, 2.4, 3.2, 4.2), 0.5),
        "rushing": Rubric((0, 0.75, 2.5), 3.0),
        "mean_length_of_run": Rubric((1, 2.5, 4, 6), 0.6),
        # Natives are silent for a quarter of the time, and that costs nothing.
        "pause_time_share": Rubric((0.25, 0.4, 0.7), 1.2),
        "mean_silence_seconds": Rubric((0.7, 1.2, 2.5), 0.6),
        "silences_per_word": Rubric((0.1, 0.25, 0.5, 0.9), 0.7),
        "long_pauses_per_word": Rubric((0.08, 0.2, 0.5), 0.7),
        "within_phrase_pauses_per_word": Rubric((0, 0.12, 0.25, 0.6), 1.0),
        "fillers_per_word": Rubric((0.03, 0.15, 0.4), 1.0),
        "repeats_per_word": Rubric((0.01, 0.1, 0.3), 0.8),
    },
    "intonation": {
        "pitch_range_semitones": Rubric((0.5, 2.5, 5, 8, 11), 1.6),
        "pitch_sd_semitones": Rubric((0.15, 0.8, 1.5, 2.4, 3.3), 1.6),
        "pitch_step_semitones": Rubric((0.1, 0.6, 1.4, 2.5), 1.0),
        "pitch_glide_semitones": Rubric((0.1, 0.5, 1.2, 2), 0.6),
        "stress_pitch_lift_semitones": Rubric((-1, 0.5, 2), 0.3),
        "final_movement_semitones": Rubric((0.2, 1.2, 3), 0.5),
    },
    "rhythm": {
        "native_timing_misfit": Rubric((0.3, 0.45, 0.6, 0.9), 2.0),
        "native_timing_contrast": Rubric((0, 0.5, 1), 1.0),
        "syllable_npvi": Rubric((15, 28, 42), 1.0),
        "syllable_varco": Rubric((12, 22, 34), 1.0),
        "vowel_percent": Rubric((42, 55, 75), 0.8),
        "stress_duration_contrast": Rubric((-0.5, 0.2, 0.7), 0.4),
        "content_duration_contrast": Rubric((-0.4, 0.1, 0.6), 0.4),
    },
}
