"""A response's results, arranged for its page."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prosody_core.analysis.types import Analysis
from prosody_core.features.metrics import METRICS
from prosody_core.model.scores import GENERAL_TERM, SUBSCORES
from scoring.models import Score

TERMS_SHOWN = 5
PITCH_STRIDE = 2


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
        return METRICS[term].as_reason(points), METRICS[term].description
    about = "From the speech model's hearing of the whole response." if term == GENERAL_TERM else ""
    return term.replace("_", " ").capitalize(), about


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
        "syllables": syllables,
        "pitch": {"step": analysis.pitch.step * PITCH_STRIDE, "hertz": hertz.tolist()},
    }
