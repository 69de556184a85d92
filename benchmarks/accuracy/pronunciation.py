"""Words, phones and word stress against the raters' marks, and how often a fault that is named is a real one."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.bench import Bench, Table
from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.assembly import analyse_acoustics
from prosody_core.analysis.pronunciation.assessment import assess_pronunciation
from prosody_core.analysis.pronunciation.network import shipped_ensemble
from prosody_core.analysis.types import Analysis
from prosody_core.features.feedback.pronunciation import is_surely_wrong, unclear_stretches
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import RatedClip
from prosody_core.training.natives import NativeClip, few_per_reader, read_natives
from prosody_core.training.pronunciation.marks import Marks, RatedWord, marks_by_text, marks_by_time, read_rated_words
from prosody_core.training.pronunciation.swaps import find_swaps, swap_words

_WRONG_WORD, _WRONG_PHONE, _WRONG_STRESS = 6, 7, 0.5
"""The raters call a word, a sentence or a phone wrong at this accuracy or less, and a stress when most say so."""

Columns = dict[str, list[float]]


def pronunciation(bench: Bench, split: str = "test") -> Table:
    """On `train`, each speaker is judged by the network that did not hear them."""
    words = read_rated_words(bench.corpora / "speechocean762")
    clips = [(clip, words[clip.path], split == "train") for clip in bench.split(split)]
    natives = few_per_reader(read_natives(bench.corpora / "librispeech", "test"))
    with_text, without = (_stack(each) for each in zip(*bench.map(_judge_learner, clips), strict=True))
    native_with, native_without = (_stack(each) for each in zip(*bench.map(_judge_native, natives), strict=True))
    yield "Measure", "With the text", "Without"
    for rows, both in ((_learner_rows, (with_text, without)), (_native_rows, (native_with, native_without))):
        first, second = map(rows, both)
        yield from ((name, first[name], second.get(name, "")) for name in first)
    # A word that the analysis turned down as not said has no accuracy, and is in none of the figures above.
    rated, kept = np.array([word.accuracy for _, own, _ in clips for word in own]), with_text["rated word"]
    yield "Rated words that are in the analysis", f"{np.isfinite(kept).sum()} of {len(rated)}", ""
    yield "The same, of those rated wrong", f"{(kept <= _WRONG_WORD).sum()} of {(rated <= _WRONG_WORD).sum()}", ""


def _judge_learner(cache: AcousticsCache, item: tuple[RatedClip, list[RatedWord], bool]) -> tuple[Columns, Columns]:
    clip, rated, out_of_fold = item
    acoustics = cache.file(clip.path)
    marked, recognised = (
        _analyse(acoustics, text, clip.speaker if out_of_fold else None) for text in (clip.text, None)
    )
    if not marked.words or not recognised.words:
        return {}, {}
    marks = marks_by_text(marked, rated)
    sentence = {"rated sentence": [clip.pronunciation]}
    return _columns(marked, marks) | sentence, _columns(recognised, marks_by_time(recognised, marked, marks)) | sentence


def _analyse(acoustics: Acoustics, text: str | None, speaker: str | None) -> Analysis:
    analysis = analyse_acoustics(acoustics, transcript=text)
    return assess_pronunciation(analysis, acoustics, shipped_ensemble().without(speaker)) if speaker else analysis


def _judge_native(cache: AcousticsCache, clip: NativeClip) -> tuple[Columns, Columns]:
    acoustics = cache.file(clip.path)
    recognised = analyse_acoustics(acoustics)
    if not clip.text:
        return {}, _columns(recognised)
    original = analyse_acoustics(acoustics, transcript=clip.text)
    swapped = analyse_acoustics(acoustics, transcript=swap_words(original, np.random.default_rng(0)))
    columns = defaultdict(list, _columns(original))
    for rows, said_rows, wrong in find_swaps(swapped, original):
        for place in wrong:
            phone, said = swapped.phones[rows[place]], original.phones[said_rows[place]].symbol.rstrip("012")
            columns["swapped"].append(phone.accuracy)
            columns["beside swapped"] += [swapped.phones[row].accuracy for row in np.delete(rows, place)]
            columns["named as said"].append(phone.sounds_like and phone.sounds_like == said)
    return columns, _columns(recognised)


def _columns(analysis: Analysis, marks: Marks | None = None) -> Columns:
    words, phones = analysis.words, analysis.phones
    columns = {
        "word": [word.accuracy for word in words],
        "wrong word": [is_surely_wrong(word) for word in words],
        "stress": [word.stress_error_probability for word in words],
        "stress error": [word.stress_error for word in words],
        "unclear": [any(unclear_stretches(analysis))],
        "phone": [phone.accuracy for phone in phones],
        "wrong phone": [phone.sounds_like is not None for phone in phones],
    }
    if marks:
        owners = np.array([phone.word for phone in phones])
        middle_phones = (np.searchsorted(owners, range(len(words))) + np.bincount(owners) // 2).astype(int)
        columns["rated word"], columns["rated stress"] = marks.word[middle_phones], marks.wrong_stress[middle_phones]
        columns["rated phone"] = marks.phone
    return columns


def _stack(parts: Sequence[Columns]) -> dict[str, np.ndarray]:
    names = {name for part in parts for name in part}
    return {name: np.array([value for part in parts for value in part.get(name, ())], float) for name in names}


def _learner_rows(seen: dict[str, np.ndarray]) -> dict[str, str]:
    word, phone, stress, sentence = (seen[f"rated {name}"] for name in ("word", "phone", "stress", "sentence"))
    ours, theirs = _both_known(seen["stress"], stress)
    return {
        "Word accuracy, r": f"{np.corrcoef(*_both_known(seen['word'], word))[0, 1]:.3f}",
        "Phone accuracy, r": f"{np.corrcoef(*_both_known(seen['phone'], phone))[0, 1]:.3f}",
        "Wrong word stress, AUC": f"{roc_auc_score(theirs > _WRONG_STRESS, ours):.3f}",
        "Words named as wrong that are": _precision(seen["wrong word"], word, word <= _WRONG_WORD),
        "Sounds named as wrong that are": _precision(seen["wrong phone"], phone, phone <= _WRONG_PHONE),
        "Stretches called unclear whose sentence is": _precision(seen["unclear"], sentence, sentence <= _WRONG_WORD),
        "`stress_error` that most raters hear": _precision(seen["stress error"], stress, stress > _WRONG_STRESS),
        "`stress_error` that at least one rater hears": _precision(seen["stress error"], stress, stress > 0),
    }


def _native_rows(seen: dict[str, np.ndarray]) -> dict[str, str]:
    rows = {
        "Natives: mean word accuracy": f"{seen['word'].mean():.2f}",
        "Natives: words named as wrong": f"{seen['wrong word'].mean():.2%}",
        "Natives: longer words with `stress_error`": f"{np.nanmean(seen['stress error']):.2%}",
    }
    if "swapped" in seen:
        named = seen["named as said"][np.isfinite(seen["named as said"])]
        rows["A phone swapped in a native's text, in a word that is kept: its accuracy"] = (
            f"{np.nanmean(seen['swapped']):.2f}"
        )
        rows["The other phones of its word"] = f"{np.nanmean(seen['beside swapped']):.2f}"
        rows["`sounds_like` is the phone that was said"] = f"{named.mean():.0%} of {len(named)}"
    return rows


def _precision(named: np.ndarray, rated: np.ndarray, is_wrong: np.ndarray) -> str:
    judged = is_wrong[(named == 1) & np.isfinite(rated)]
    return f"{judged.mean():.0%} of {len(judged)}" if len(judged) else "none named"


def _both_known(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.array([first, second])[:, np.isfinite(first + second)]
