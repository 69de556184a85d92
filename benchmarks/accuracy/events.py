"""Words, syllables, tones, prominence and fillers, against people's labels."""

from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from praatio import textgrid
from sklearn.metrics import balanced_accuracy_score, f1_score

from benchmarks.accuracy.bench import Bench, Table, held_out
from prosody_core.analysis.types import Analysis
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.states.mood import find_mood
from prosody_core.states.utterances import split_utterances

_TIMIT_VOWELS = {
    *("iy", "ih", "eh", "ey", "ae", "aa", "aw", "ay", "ah", "ao", "oy", "ow", "uh", "uw", "ux", "er"),
    *("ax", "ix", "axr", "ax-h", "el", "em", "en", "eng"),
}
_TONES = {
    **dict.fromkeys(("Fall", "Other Fall", "Upstepped Fall", "Polarity Focus"), "L-L%"),
    **dict.fromkeys(("RFR", "Contradiction Contour"), "L-H%"),
    "Yes/No Rise": "H-H%",
}


def events(bench: Bench) -> Table:
    yield "Measure", "Held-out speakers", "All speakers"
    yield from _words_and_syllables(bench)
    yield from _tones_and_prominence(bench)
    yield _fillers(bench)


def _analyses(bench: Bench, paths: list[Path]) -> list[Analysis]:
    return [result.measurement.analysis for result in bench.score_files(paths)]


def _timit_tier(path: Path) -> list[tuple[float, float, str]]:
    lines = map(str.split, path.read_text().splitlines())
    return [(int(start) / SAMPLE_RATE, int(end) / SAMPLE_RATE, label) for start, end, label in lines]


def _words_and_syllables(bench: Bench) -> Table:
    paths = sorted(bench.corpora.glob("timit/*/*.flac"))
    counts = []
    for path, analysis in zip(paths, _analyses(bench, paths), strict=True):
        words = _timit_tier(path.with_suffix(".wrd"))
        matcher = SequenceMatcher(None, [text for *_, text in words], [word.text for word in analysis.words])
        errors = [
            abs(words[block.a + step][0] - analysis.words[block.b + step].start)
            for block in matcher.get_matching_blocks()
            for step in range(block.size)
        ]
        vowels = [
            (start + end) / 2 for start, end, phone in _timit_tier(path.with_suffix(".phn")) if phone in _TIMIT_VOWELS
        ]
        hits = sum(any(syllable.start <= vowel < syllable.end for vowel in vowels) for syllable in analysis.syllables)
        on_time = sum(error <= 0.05 for error in errors)
        counts.append((len(words), len(errors), on_time, 2 * hits, len(vowels) + len(analysis.syllables)))
    # Thresholds were chosen on the first four speakers.
    totals = np.sum(counts[len(counts) // 2 :], axis=0), np.sum(counts, axis=0)
    yield "Syllable F (TIMIT)", *(f"{total[3] / total[4]:.3f}" for total in totals)
    yield "Words recognised", *(f"{total[1] / total[0]:.1%}" for total in totals)
    yield "Words recognised and starting within 50 ms", *(f"{total[2] / total[0]:.1%}" for total in totals)


def _tones_and_prominence(bench: Bench) -> Table:
    labelled = [(path, row) for path, row in bench.labelled("bestiary") if row.text("contour") in _TONES]
    analyses = _analyses(bench, [path for path, _ in labelled])
    truth = np.array([_TONES[row.text("contour")] for _, row in labelled])
    found = np.array([analysis.syllables[-1].tone if analysis.syllables else "none" for analysis in analyses])
    right_way = np.char.endswith(truth, "H%") == np.char.endswith(found, "H%")
    on_object = np.array([row.text("prominence") == "Object" for _, row in labelled])
    on_last_word = np.array([_peaks_on_last_word(analysis) for analysis in analyses])
    asked = np.array([_ends_in_a_question(analysis) for analysis in analyses])
    right_mood = asked == (truth == "H-H%")
    measures = {
        "Final rise against fall (bestiary)": lambda rows: f"{right_way[rows].mean():.1%}",
        "The same, H-H% against L-L% only": lambda rows: f"{right_way[rows & (truth != 'L-H%')].mean():.1%}",
        "Mood, H-H% against L-L%": lambda rows: f"{right_mood[rows & (truth != 'L-H%')].mean():.1%}",
        "Macro F over L-L%, L-H%, H-H%": lambda rows: (
            f"{f1_score(truth[rows], found[rows], labels=np.unique(truth), average='macro'):.3f}"
        ),
        "Most prominent word, balanced accuracy": lambda rows: (
            f"{balanced_accuracy_score(on_object[rows], on_last_word[rows]):.3f}"
        ),
    }
    for name, measure in measures.items():
        yield name, measure(held_out(labelled)), measure(np.ones(len(labelled), bool))


def _ends_in_a_question(analysis: Analysis) -> bool:
    return any(find_mood(last)[0] == "interrogative" for last in split_utterances(analysis)[-1:])


def _peaks_on_last_word(analysis: Analysis) -> bool:
    peak = max(analysis.syllables, key=lambda syllable: syllable.prominence, default=None)
    return peak is not None and peak.nucleus.word == len(analysis.words) - 1


def _fillers(bench: Bench) -> tuple[str, ...]:
    paths = sorted(bench.corpora.glob("fillers/*.wav"))
    total = hits = false = 0
    for path, analysis in zip(paths, _analyses(bench, paths), strict=True):
        grid = textgrid.openTextgrid(str(path.with_suffix(".TextGrid")), includeEmptyIntervals=False)
        marked = [entry for entry in grid.getTier("words").entries if entry.label in ("um", "uh")]
        found = [event for event in analysis.disfluencies if event.kind == "filled_pause"]
        matched = sum(any(event.start < entry.end and entry.start < event.end for event in found) for entry in marked)
        total, hits, false = total + len(marked), hits + matched, false + len(found) - matched
    return "Fillers", "none held out", f"{hits} of {total} found, {false} false"
