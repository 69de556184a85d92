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
        "pitch_range_semitones": Rubric((0.5, 2.5, 5, 8, 11), 2.1),
        "pitch_sd_semitones": Rubric((0.15, 0.8, 1.5, 2.4, 3.3), 2.1),
        "pitch_step_semitones": Rubric((0.1, 0.6, 1.4, 2.5), 1.3),
        "pitch_glide_semitones": Rubric((0.1, 0.5, 1.2, 2), 0.8),
        "stress_pitch_lift_semitones": Rubric((-1, 0.5, 2), 0.4),
        "final_movement_semitones": Rubric((0.2, 1.2, 3), 0.7),
    },
    "rhythm": {
        "native_timing_misfit": Rubric((0.3, 0.45, 0.6, 0.9), 1.5),
        "native_timing_contrast": Rubric((0, 0.5, 1), 1.3),
        "syllable_npvi": Rubric((15, 28, 42, 55), 2.4),
        "syllable_varco": Rubric((12, 22, 34, 44), 2.4),
        "vowel_percent": Rubric((42, 55, 75), 1.0),
        "stress_duration_contrast": Rubric((-0.5, 0.2, 0.7), 0.5),
        "content_duration_contrast": Rubric((-0.4, 0.1, 0.6), 0.5),
    },
}
