"""A result, with the same fields in the library, on the command line and over HTTP."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from prosody_core.analysis.types import Analysis, Span
from prosody_core.errors import Notice
from prosody_core.features.extract import extract_features
from prosody_core.features.feedback.advice import advise
from prosody_core.features.metrics import METRICS
from prosody_core.features.types import Features
from prosody_core.model.scores import Scores


@dataclass(frozen=True)
class Measurement:
    """The costly part of a result, which no model has touched.

    Undecodable audio has only a `refusal`. Sound that is no answer has an `analysis` too.
    """

    analysis: Analysis | None = None
    features: Features | None = None
    refusal: Notice | None = None
    states: dict[str, Any] | None = None
    """The results of the optional speaker-state analyses."""

    @classmethod
    def of(cls, analysis: Analysis) -> Measurement:
        """From a fresh or a stored analysis: the features need no audio."""
        features = None if analysis.mean_frame is None else extract_features(analysis)
        return cls(analysis, features, analysis.refusal)

    @property
    def features_or_refusal(self) -> Features | Notice:
        outcome = self.refusal or self.features
        assert outcome is not None, "an analysis without words is always refused"
        return outcome


@dataclass(frozen=True)
class Result:
    measurement: Measurement
    verdict: Scores | Notice
    """The scores, or why there are none."""

    @property
    def status(self) -> str:
        return "scored" if isinstance(self.verdict, Scores) else "unscorable"

    @property
    def scores(self) -> dict[str, float | None] | None:
        return self.verdict.values if isinstance(self.verdict, Scores) else None

    def to_dict(self) -> dict[str, Any]:
        analysis = self.measurement.analysis
        scores = self.verdict if isinstance(self.verdict, Scores) else None
        reason = self.verdict if isinstance(self.verdict, Notice) else None
        flags = (analysis.flags if analysis else ()) + (scores.flags if scores else ())
        return {
            "status": self.status,
            "reason": reason and asdict(reason),
            **describe_scores(scores),
            "flags": [asdict(flag) for flag in flags],
            **describe_measurement(self.measurement, scores.standings if scores else None),
        }


def describe_scores(scores: Scores | None) -> dict[str, Any]:
    """The fields that depend on the model."""
    if scores is None:
        return dict.fromkeys(("model", "scores", "completeness", "credit", "level", "interval", "explanations"))
    return {
        "model": scores.model,
        "scores": scores.values,
        "completeness": scores.completeness,
        "credit": scores.credit,
        "level": scores.level,
        "interval": list(scores.interval),
        "explanations": {
            score: [asdict(term) | {"label": label_term(term.name, term.points)} for term in terms]
            for score, terms in scores.explanations.items()
        },
    }


def label_term(name: str, points: float) -> str:
    """An explanation's term in plain words. It is not stored, so that old scores get the present wording."""
    return METRICS[name].as_reason(points) if name in METRICS else name.replace("_", " ").capitalize()


def describe_measurement(measurement: Measurement, standings: Mapping[str, float] | None = None) -> dict[str, Any]:
    """The fields that come from the sound. Null where the audio could not be analysed.

    `standings`, the subscores as shares of their scale, steer the feedback and its summary and nothing else.
    """
    analysis, features = measurement.analysis, measurement.features
    measured = {
        "speech_seconds": features and round(features.speech_seconds, 2),
        "metrics": features and describe_metrics(features.metrics),
    }
    if analysis is None:
        unknown = ("duration", "transcript", "feedback", "words", "syllables", "pauses", "chunks", "disfluencies")
        return measured | dict.fromkeys((*unknown, "summary", "miscues", "ignored"))
    advice = advise(analysis, standings) if analysis.refusal is None else None
    return measured | {
        "duration": round(analysis.duration, 2),
        "transcript": analysis.transcript,
        "summary": advice and {"strength": advice.strength, "practise": list(advice.practise)},
        "feedback": [_timed(remark, "code", "subscore", "message") for remark in (advice.remarks if advice else ())],
        "words": _describe_words(analysis),
        "syllables": [_timed(syllable, "stressed", "prominence", "tone") for syllable in analysis.syllables],
        "pauses": [_timed(pause, "within_phrase") for pause in analysis.pauses],
        "chunks": [_timed(chunk) for chunk in analysis.chunks],
        "disfluencies": [_timed(disfluency, "kind") for disfluency in analysis.disfluencies],
        "miscues": None
        if analysis.miscues is None
        else [_timed(each, "kind", "expected", "said") for each in analysis.miscues],
        "ignored": [_timed(stretch, "kind") for stretch in analysis.ignored],
    }


def describe_metrics(metrics: dict[str, float | None]) -> dict[str, float | None]:
    """To four decimals. `round(value, 4)` takes several times as long, which shows in an export."""
    return {name: value and (value * 1e4 + 0.5) // 1 / 1e4 for name, value in metrics.items()}


def _describe_words(analysis: Analysis) -> list[dict[str, Any]]:
    words: list[dict[str, Any]] = [
        _timed(word, "text", "accuracy", "stress_error") | {"phones": []} for word in analysis.words
    ]
    for phone in analysis.phones:
        words[phone.word]["phones"].append(
            _timed(phone, "accuracy", "sounds_like") | {"symbol": phone.symbol.rstrip("012")}
        )
    return words


def _timed(span: Span, *fields: str) -> dict[str, Any]:
    return {name: getattr(span, name) for name in fields} | {"start": round(span.start, 2), "end": round(span.end, 2)}
