"""A response's results, arranged for its page."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from prosody_core.analysis.types import Analysis
from prosody_core.features.metrics import METRICS
from prosody_core.features.tune import trace_tune
from prosody_core.model.scores import GENERAL_TERM, SUBSCORES
from prosody_core.result import label_term
from scoring.models import Score

TERMS_SHOWN = 5
PITCH_STRIDE = 2
LONGEST_JOIN_SECONDS = 0.4
"""The expected tune is not drawn across a longer gap between two vowels."""

LEFT_OUT = {
    "other_voice": "Another voice",
    "background_talk": "Talk in the background",
    "other_language": "Another language",
    "prompt": "The question",
    "before_answer": "Before the answer",
    "lost_audio": "Lost audio",
}


@dataclass(frozen=True)
class Term:
    label: str
    description: str
    points: float
    width: float
    """A percentage of the largest term on the page."""


def explain(score: Score | None) -> dict[str, list[Term]]:
    """What raised and lowered each score. The small terms are added up, so that none is hidden."""
    shown = {}
    for name, terms in ((score and score.explanations) or {}).items():
        shown[name] = [(*_name(term["name"], term["points"]), term["points"]) for term in terms[:TERMS_SHOWN]]
        if rest := terms[TERMS_SHOWN:]:
            labels = ", ".join(_name(term["name"], term["points"])[0] for term in rest)
            shown[name].append((f"{len(rest)} more", labels, sum(term["points"] for term in rest)))
    largest = max((abs(points) for terms in shown.values() for *_, points in terms), default=0) or 1
    return {
        name: [Term(label, about, points, 100 * abs(points) / largest) for label, about, points in shown[name]]
        for name in ("delivery", *SUBSCORES)
        if name in shown
    }


def _name(term: str, points: float) -> tuple[str, str]:
    if term in METRICS:
        return label_term(term, points), METRICS[term].description
    about = "From the speech model's hearing of the whole response." if term == GENERAL_TERM else ""
    return label_term(term, points), about


def metrics_by_family(values: dict[str, float | None] | None) -> dict[str, list[Any]]:
    if not values:
        return {}
    known = [(metric, values[name]) for name, metric in METRICS.items() if name in values]
    families = {name: [(metric, value) for metric, value in known if metric.family == name] for name in SUBSCORES}
    return {name: metrics for name, metrics in families.items() if metrics}


def timeline(analysis: Analysis, described: dict[str, Any]) -> dict[str, Any]:
    """What the page's script draws. `described` is the response's `describe_measurement`."""
    words = [
        word | {"punctuation": source.punctuation}
        for word, source in zip(described["words"], analysis.words, strict=True)
    ]
    syllables = [
        syllable | {"word": source.nucleus.word}
        for syllable, source in zip(described["syllables"], analysis.syllables, strict=True)
        if source.stressed or source.tone
    ]
    hertz = np.nan_to_num(analysis.pitch.values[::PITCH_STRIDE]).round().astype(int)
    return {
        **{name: described[name] for name in ("duration", "pauses", "disfluencies")},
        "words": words,
        "has_accuracy": any(word["accuracy"] is not None for word in words),
        "has_passage": described["miscues"] is not None,
        "miscues": [miscue | _word_miscue(miscue) for miscue in _join_omissions(described["miscues"] or [])],
        "ignored": [stretch | _word_ignored(stretch) for stretch in described["ignored"]],
        "tune": expected_tune(analysis),
        "syllables": syllables,
        "pitch": {"step": analysis.pitch.step * PITCH_STRIDE, "hertz": hertz.tolist()},
    }


def expected_tune(analysis: Analysis) -> list[list[tuple[float, int]]]:
    """Lines of (seconds, hertz) through the vowels, as a native would be likely to say them in this voice.

    A phrase's ending has no line, because its direction is the speaker's choice.
    """
    vowels = trace_tune(analysis) if analysis.syllables else []
    voiced = [(vowel.said, analysis.pitch.between(vowel.start, vowel.end)) for vowel in vowels]
    # The library counts semitones from the speaker's median, which each voiced vowel gives an estimate of.
    medians = [np.nanmedian(hz) / 2 ** (said / 12) for said, hz in voiced if said is not None and (hz > 0).any()]
    if not medians:
        return []
    median, last_end = np.median(medians), -np.inf
    lines: list[list[tuple[float, int]]] = []
    for vowel in vowels:
        if vowel.expected is None or vowel.is_ending:
            last_end = -np.inf
            continue
        if vowel.start - last_end > LONGEST_JOIN_SECONDS:
            lines.append([])
        lines[-1].append((round((vowel.start + vowel.end) / 2, 2), round(median * 2 ** (vowel.expected / 12))))
        last_end = vowel.end
    return lines


def _join_omissions(miscues: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A skipped line is shown once, and not word by word."""
    for (kind, _), run in groupby(miscues, lambda miscue: (miscue["kind"], miscue["start"])):
        together = list(run)
        if kind == "omission":
            yield together[0] | {"expected": " ".join(miscue["expected"] for miscue in together)}
        else:
            yield from together


def _word_miscue(miscue: dict[str, Any]) -> dict[str, str]:
    """`text` follows the word in the transcript, and `about` stands alone."""
    expected, said = f"“{miscue['expected']}”", f"“{miscue['said']}”"
    text, about = {
        "omission": (f"skipped {expected}", f"Skipped {expected}"),
        "insertion": ("added", f"Added {said}"),
        "substitution": (f"for {expected}", f"Said {said} for {expected}"),
    }[miscue["kind"]]
    return {"text": text, "about": about}


def _word_ignored(stretch: dict[str, Any]) -> dict[str, str]:
    reason = LEFT_OUT[stretch["kind"]]
    return {"text": reason, "about": f"{reason}, {stretch['end'] - stretch['start']:.1f} s"}
