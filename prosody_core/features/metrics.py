"""The one table of named metrics. `python -m prosody_core.features.metrics` prints it for the docs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from prosody_core.analysis.types import Analysis, Tone
from prosody_core.features.accuracies import POORLY_SAID_ACCURACY
from prosody_core.features.observations import Observations
from prosody_core.features.summaries import (
    contrast,
    deviation,
    mean,
    mean_deviation,
    npvi,
    ratio,
    slope,
    spacing,
    spread,
    varco,
)

Family = Literal["fluency", "intonation", "rhythm", "pronunciation"]

BRISK_SYLLABLES_PER_SECOND = 5.5
_TYPICAL_LEAD_LOG_SECONDS, _TYPICAL_LEAD_DB = 0.3, 1.6


@dataclass(frozen=True)
class Metric:
    name: str
    family: Family
    unit: str
    direction: int
    """+1 where more is expected of a better speaker, -1 where less is, 0 where neither."""
    label: str
    description: str
    compute: Callable[[Observations], float | None]
    paper_name: str | None = None
    mixed: bool = False
    """By its definition it also moves with what another family measures, so it cannot set one subscore apart."""

    def as_reason(self, points: float) -> str:
        """Why it added these points. The bare label would read as if fillers had raised a score."""
        above_typical = points * self.direction
        return f"{self.label}: {'high' if above_typical > 0 else 'low'}" if above_typical else self.label


# fmt: off
_FLUENCY = (
    Metric("words_per_second", "fluency", "words/s", +1, "Speaking rate",
           "Words per second, from the first speech to the last.",
           lambda seen: ratio(seen.words, seen.seconds), "wpsec"),
    Metric("syllables_per_second", "fluency", "syllables/s", +1, "Syllable rate",
           "Syllables per second, from the first speech to the last.",
           lambda seen: ratio(seen.syllables, seen.seconds)),
    Metric("articulation_rate", "fluency", "syllables/s", +1, "Speed while speaking",
           "Syllables per second, leaving out silences and fillers.",
           lambda seen: ratio(seen.syllables, seen.speaking_seconds)),
    Metric("rushing", "fluency", "syllables/s", -1, "Rushing",
           f"How far the speed while speaking exceeds {BRISK_SYLLABLES_PER_SECOND:g} syllables a second.",
           lambda seen: (rate := ratio(seen.syllables, seen.speaking_seconds))
           and max(0.0, rate - BRISK_SYLLABLES_PER_SECOND)),
    Metric("mean_length_of_run", "fluency", "syllables", +1, "Length of unbroken speech",
           "Syllables per stretch between silences.",
           lambda seen: ratio(seen.syllables, seen.runs)),
    Metric("words_per_chunk", "fluency", "words", +1, "Words between long pauses",
           "Words per stretch between long pauses.",
           lambda seen: ratio(seen.words, len(seen.chunks)), "wdpchk"),
    Metric("seconds_per_chunk", "fluency", "s", +1, "Time between long pauses",
           "Mean duration of the stretches between long pauses.",
           lambda seen: mean(seen.chunks), "secpchk"),
    Metric("pause_time_share", "fluency", "share", -1, "Time spent in silence",
           "Share of the time from the first speech to the last that is silence.",
           lambda seen: ratio(seen.silences.sum(), seen.seconds)),
    Metric("silences_per_word", "fluency", "per word", -1, "Silences per word",
           "Number of silences over the number of words.",
           lambda seen: ratio(len(seen.silences), seen.words), "silpwd"),
    Metric("silences_per_second", "fluency", "per s", 0, "Silences per second",
           "Number of silences over the time from the first speech to the last.",
           lambda seen: ratio(len(seen.silences), seen.seconds), "silpsec"),
    Metric("mean_silence_seconds", "fluency", "s", -1, "Length of silences",
           "Mean duration of the silences.",
           lambda seen: mean(seen.silences), "silmean"),
    Metric("silence_sd_seconds", "fluency", "s", -1, "Unevenness of silences",
           "Standard deviation of the silences' durations.",
           lambda seen: deviation(seen.silences), "silstddv"),
    Metric("long_pauses_per_word", "fluency", "per word", -1, "Long pauses per word",
           "Number of long pauses over the number of words.",
           lambda seen: ratio(len(seen.long_pauses), seen.words)),
    Metric("mean_long_pause_seconds", "fluency", "s", -1, "Length of long pauses",
           "Mean duration of the long pauses.",
           lambda seen: mean(seen.long_pauses), "longpmn"),
    Metric("long_pause_sd_seconds", "fluency", "s", 0, "Unevenness of long pauses",
           "Standard deviation of the long pauses' durations.",
           lambda seen: deviation(seen.long_pauses), "longpstddv"),
    Metric("within_phrase_pauses_per_word", "fluency", "per word", -1, "Pauses inside phrases",
           "Silences where the wording gives no reason to pause, per word.",
           lambda seen: ratio(len(seen.pauses_within), seen.words)),
    Metric("between_phrase_pauses_per_word", "fluency", "per word", 0, "Pauses between phrases",
           "Silences where the wording invites a pause, per word.",
           lambda seen: ratio(len(seen.pauses_between), seen.words)),
    Metric("within_phrase_pause_share", "fluency", "share", -1, "Share of pauses inside phrases",
           "Silences inside phrases over all silences.",
           lambda seen: ratio(len(seen.pauses_within), len(seen.silences))),
    Metric("within_phrase_pause_time_share", "fluency", "share", -1, "Time paused inside phrases",
           "Share of the time from the first speech to the last that is silence inside phrases.",
           lambda seen: ratio(seen.pauses_within.sum(), seen.seconds)),
    Metric("disfluencies_per_second", "fluency", "per s", -1, "Fillers and repeats",
           "Filled pauses and repeats per second.",
           lambda seen: ratio(len(seen.fillers) + seen.repeats, seen.seconds), "dpsec"),
    Metric("fillers_per_word", "fluency", "per word", -1, "Fillers",
           'Filled pauses such as "um", per word.',
           lambda seen: ratio(len(seen.fillers), seen.words)),
    Metric("repeats_per_word", "fluency", "per word", -1, "Repeats",
           "Times that words were said again, per word.",
           lambda seen: ratio(seen.repeats, seen.words)),
    Metric("syllables_between_boundaries", "fluency", "syllables", +1, "Phrase length",
           "Mean distance from one phrase's end to the next.",
           lambda seen: spacing(seen.boundaries), "tonedist"),
    Metric("boundaries_per_syllable", "fluency", "per syllable", -1, "How often phrases end",
           "Phrase ends, of any tone, per syllable.",
           lambda seen: ratio(len(seen.boundaries), seen.syllables), "tonerate"),
)

_PITCH = (
    Metric("pitch_range_semitones", "intonation", "semitones", +1, "Pitch range",
           "From the 5th to the 95th percentile of pitch inside words.",
           lambda seen: spread(seen.pitch)),
    Metric("pitch_sd_semitones", "intonation", "semitones", +1, "Pitch variation",
           "Standard deviation of pitch inside words, held within that range.",
           lambda seen: deviation(seen.pitch)),
    Metric("pitch_step_semitones", "intonation", "semitones", +1, "Pitch movement between syllables",
           "Mean size of the step from one vowel's median pitch to the next.",
           lambda seen: mean(seen.pitch_steps)),
    Metric("pitch_glide_semitones", "intonation", "semitones", +1, "Pitch movement within syllables",
           "Mean size of the move from a vowel's first third to its last.",
           lambda seen: mean(seen.pitch_glides)),
    Metric("stress_pitch_lift_semitones", "intonation", "semitones", +1, "Pitch lift on stressed syllables",
           "Mean pitch of strong vowels less that of all other vowels.",
           lambda seen: contrast(seen.vowel_pitch, seen.wording.strong, seen.not_strong)),
    Metric("final_movement_semitones", "intonation", "semitones", +1, "Pitch movement at phrase ends",
           "Mean size of the rise or fall on a phrase's last syllable.",
           lambda seen: mean(seen.final_glides)),
)

_RHYTHM = (
    Metric("vowel_npvi", "rhythm", "index", +1, "Contrast between neighbouring vowels",
           "nPVI: mean difference of neighbouring vowels' durations, as a percentage of their mean.",
           lambda seen: npvi(seen.vowel_seconds, seen.joins_next)),
    Metric("syllable_npvi", "rhythm", "index", +1, "Contrast between neighbouring syllables",
           "nPVI of the syllables' durations.",
           lambda seen: npvi(seen.syllable_seconds, seen.joins_next)),
    Metric("vowel_varco", "rhythm", "index", +1, "Variety of vowel lengths",
           "Varco: standard deviation of the vowels' durations, as a percentage of their mean.",
           lambda seen: varco(seen.vowel_seconds)),
    Metric("syllable_varco", "rhythm", "index", +1, "Variety of syllable lengths",
           "Varco of the syllables' durations.",
           lambda seen: varco(seen.syllable_seconds)),
    Metric("vowel_percent", "rhythm", "%", -1, "Time spent on vowels",
           "%V: the vowels' part of the syllables' duration.",
           lambda seen: ratio(100 * seen.vowel_seconds.sum(), seen.syllable_seconds.sum())),
    Metric("native_timing_misfit", "rhythm", "log ratio", -1, "Sounds held too long or cut short",
           "Mean distance of the phones' log durations from native norms, once overall pace is allowed for.",
           lambda seen: mean_deviation(seen.timing.phone_stretches)),
    Metric("native_timing_contrast", "rhythm", "slope", +1, "Long and short syllables in the right places",
           "Slope of the syllables' log durations against native norms: 1 is native, 0 is all alike.",
           lambda seen: slope(seen.timing.native_syllables, np.log(seen.syllable_seconds))),
    Metric("stress_duration_contrast", "rhythm", "log ratio", +1, "Lengthening of stressed vowels",
           "Mean log duration of strong vowels less that of weak ones.",
           lambda seen: contrast(np.log(seen.vowel_seconds), seen.wording.strong, seen.wording.weak)),
    Metric("content_duration_contrast", "rhythm", "log ratio", +1, "Shortening of grammar words",
           "Mean log duration of content words' syllables less that of function words'.",
           lambda seen: contrast(np.log(seen.syllable_seconds), seen.wording.in_content_word,
                                 seen.wording.in_function_word)),
    Metric("stress_loudness_contrast_db", "rhythm", "dB", +1, "Loudness of stressed vowels",
           "Mean peak intensity of strong vowels less that of weak ones.",
           lambda seen: contrast(seen.vowel_decibels, seen.wording.strong, seen.wording.weak)),
    Metric("content_loudness_contrast_db", "rhythm", "dB", +1, "Softening of grammar words",
           "Mean peak intensity of content words' strong vowels less that of function words' vowels.",
           lambda seen: contrast(seen.vowel_decibels, seen.wording.strong, seen.wording.in_function_word)),
    Metric("stresses_per_syllable", "rhythm", "per syllable", -1, "Share of syllables stressed",
           "Syllables heard as stressed over all syllables.",
           lambda seen: ratio(len(seen.stresses), seen.syllables), "stressrate", mixed=True),
    Metric("syllables_between_stresses", "rhythm", "syllables", +1, "Syllables between stresses",
           "Mean distance from one syllable heard as stressed to the next.",
           lambda seen: spacing(seen.stresses), "stressdist", mixed=True),
    Metric("stress_interval_seconds", "rhythm", "s", -1, "Time between stresses",
           "Mean time from one stressed vowel to the next, leaving out silences and fillers.",
           lambda seen: mean(seen.stress_intervals), mixed=True),
    Metric("stress_interval_varco", "rhythm", "index", -1, "Unevenness of the beat",
           "Varco of the times between stresses.",
           lambda seen: varco(seen.stress_intervals), mixed=True),
)

_AGAINST_NATIVES = (
    Metric("tune_agreement", "intonation", "correlation", +1, "Rises and falls that fit the words",
           "How closely pitch inside phrases goes up and down as natives' does on the same words.",
           lambda seen: seen.tune.agreement()),
    Metric("pitch_movement_agreement", "intonation", "correlation", +1, "Pitch movement on the right syllables",
           "How closely the size of each syllable's movement follows natives', whatever its direction.",
           lambda seen: seen.tune.movement_agreement()),
    Metric("unaccented_pitch_movement", "intonation", "log ratio", -1, "Pitch movement on unimportant syllables",
           "Movement within weak syllables and grammar words over natives', for a voice of the same liveliness.",
           lambda seen: seen.tune.unaccented_movement()),
    Metric("tune_continuity", "intonation", "correlation", +1, "One tune across the phrase",
           "Correlation of each vowel's pitch with the next one's, inside phrases.",
           lambda seen: seen.tune.continuity()),
    Metric("vowel_timing_error", "rhythm", "SDs", -1, "Vowels of unusual length",
           "Mean distance of the vowels' log durations from natives', in natives' own standard deviations.",
           lambda seen: seen.timing.error(seen.timing.is_vowel)),
    Metric("consonant_timing_error", "rhythm", "SDs", -1, "Consonants of unusual length",
           "Mean distance of the consonants' log durations from natives', in natives' own standard deviations.",
           lambda seen: seen.timing.error(~seen.timing.is_vowel)),
    Metric("syllable_timing_agreement", "rhythm", "correlation", +1, "Syllable lengths that fit the words",
           "How closely the change in length from each syllable to the next follows natives'.",
           lambda seen: seen.timing.agreement()),
    Metric("long_short_alternation", "rhythm", "share", +1, "Alternation of long and short syllables",
           "How much of natives' difference between neighbouring syllables is made: 0 is none, about 0.9 is native.",
           lambda seen: seen.timing.contrast()),
    Metric("weak_vowel_stretch", "rhythm", "log ratio", -1, "Length of weak vowels",
           "Duration of the vowels of weak syllables and grammar words over natives', at the same pace.",
           lambda seen: seen.timing.weak_vowel_stretch()),
    Metric("syllable_length_variety", "rhythm", "ratio", +1, "Variety of syllable lengths, for these words",
           "Spread of the syllables' log durations over the spread in a native's saying of the same words.",
           lambda seen: seen.timing.variety()),
    Metric("strong_syllable_length", "rhythm", "log ratio", +1, "Length of the important syllables",
           "Mean log duration of strong syllables less that of all others.",
           lambda seen: seen.lead_of_strong(np.log(seen.syllable_seconds), typical=_TYPICAL_LEAD_LOG_SECONDS)),
    Metric("strong_syllable_loudness_db", "rhythm", "dB", +1, "Loudness of the important syllables",
           "Mean peak intensity of strong vowels less that of all others.",
           lambda seen: seen.lead_of_strong(seen.vowel_decibels, typical=_TYPICAL_LEAD_DB)),
)

_PRONUNCIATION = (
    Metric("sound_clarity", "pronunciation", "0 to 10", +1, "Clearness of the sounds",
           "Mean over the phones of the pronunciation rating that each suggests for its sentence.",
           lambda seen: mean(seen.accuracies.clarity)),
    Metric("word_accuracy", "pronunciation", "0 to 10", +1, "Accuracy of words",
           "Mean accuracy of the words.",
           lambda seen: mean(seen.accuracies.words)),
    Metric("vowel_accuracy", "pronunciation", "0 to 10", +1, "Accuracy of vowels",
           "Mean accuracy of the vowels of the words that were made out.",
           lambda seen: mean(seen.accuracies.vowels)),
    Metric("consonant_accuracy", "pronunciation", "0 to 10", +1, "Accuracy of consonants",
           "Mean accuracy of the consonants of the words that were made out.",
           lambda seen: mean(seen.accuracies.consonants)),
    Metric("poorly_said_word_share", "pronunciation", "share", -1, "Words that are hard to understand",
           f"Share of the words with an accuracy under {POORLY_SAID_ACCURACY:g}. One near that line counts in part.",
           lambda seen: mean(seen.accuracies.poorly_said)),
    Metric("stress_errors_per_word", "pronunciation", "per word", -1, "Stress on the wrong syllable",
           "Mean probability that the wrong syllable was stressed, over the words of two syllables or more.",
           lambda seen: mean(seen.accuracies.stress_errors)),
)
# fmt: on


def _tone_metrics(tone: Tone, name: str, *, distance: int, rate: int, share: int) -> Iterator[Metric]:
    """A tone's three metrics, with a direction where the paper found a significant correlation.

    Distance and rate are mixed, as a speaker who pauses more ends more phrases with every tone.
    """
    plural, paper_prefix = f"{name.replace('_', ' ')}s", tone[0] + tone[2]
    yield Metric(
        f"syllables_between_{name}s", "intonation", "syllables", distance, f"Distance between {plural}",
        f"Mean distance from one {tone} to the next.",
        lambda seen: spacing(seen.tones(tone)), f"{paper_prefix}dist", mixed=True,
    )  # fmt: skip
    yield Metric(
        f"{name}s_per_syllable", "intonation", "per syllable", rate, f"Frequency of {plural}",
        f"Phrases that end in {tone}, per syllable.",
        lambda seen: ratio(len(seen.tones(tone)), seen.syllables), f"{paper_prefix}rate", mixed=True,
    )  # fmt: skip
    yield Metric(
        f"{name}_share", "intonation", "share", share, f"Share of {plural}",
        f"Phrases that end in {tone} over all phrases.",
        lambda seen: ratio(len(seen.tones(tone)), len(seen.boundaries)), f"{paper_prefix}2tone",
    )  # fmt: skip


# The CSV export has its columns in this order, so a new metric goes last.
METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        *_FLUENCY,
        *_PITCH,
        *_tone_metrics("L-L%", "final_fall", distance=0, rate=-1, share=0),
        *_tone_metrics("L-H%", "low_rise", distance=+1, rate=-1, share=0),
        *_tone_metrics("H-L%", "level_ending", distance=0, rate=0, share=0),
        *_tone_metrics("H-H%", "high_rise", distance=+1, rate=-1, share=-1),
        *_RHYTHM,
        *_AGAINST_NATIVES,
        *_PRONUNCIATION,
    )
}


def compute_metrics(analysis: Analysis) -> dict[str, float | None]:
    """Every metric in `METRICS`; None where the response gives too little to measure it."""
    seen = Observations(analysis)
    return {name: metric.compute(seen) for name, metric in METRICS.items()}


def markdown_table() -> str:
    rows = ["| Metric | Family | Unit | Better | Definition | In the paper |", "|---|---|---|---|---|---|"]
    for metric in METRICS.values():
        family = metric.family + " (mixed)" * metric.mixed
        better = {+1: "higher", -1: "lower", 0: ""}[metric.direction]
        cells = (f"`{metric.name}`", family, metric.unit, better, metric.description, metric.paper_name or "")
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


if __name__ == "__main__":
    print(markdown_table())
