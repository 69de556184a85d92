"""The entry points: a recording's utterances with the analyses asked for, as plain data."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from prosody_core.analysis.types import FreshAnalysis, Span
from prosody_core.errors import InputError
from prosody_core.pipeline import analyse
from prosody_core.states import ANALYSES, momel, wording
from prosody_core.states.classifier import Classifier, Cues
from prosody_core.states.cues import gather_cues
from prosody_core.states.intsint import code_targets
from prosody_core.states.measures import measure_utterance
from prosody_core.states.mood import find_mood
from prosody_core.states.particles import classify_particle
from prosody_core.states.utterances import Utterance, split_utterances


def analyse_file(
    source: str | Path | bytes,
    names: Collection[str] = tuple(ANALYSES),
    *,
    classifiers: Sequence[Classifier] = (),
    transcript: str | None = None,
    baseline: Sequence[Cues] = (),
    role: str = "",
) -> dict[str, Any]:
    """Runs the named analyses and every one of `classifiers`. Raises `UnscorableError` for undecodable audio."""
    names = [*names, *(classifier.name for classifier in classifiers)]
    fresh = _analyse(source, transcript)
    return describe_states(fresh, names, classifiers, allow_restricted=True, baseline=baseline, role=role)


def baseline_of(source: str | Path | bytes) -> list[Cues]:
    """One recording's contribution to a speaker's baseline."""
    fresh = _analyse(source, None)
    utterances = split_utterances(fresh.analysis)
    return [gather_cues(one, measure_utterance(one, fresh.recording), fresh.frames) for one in utterances]


def describe_states(
    fresh: FreshAnalysis,
    names: Collection[str],
    classifiers: Sequence[Classifier] = (),
    *,
    allow_restricted: bool = False,
    baseline: Sequence[Cues] = (),
    role: str = "",
) -> dict[str, Any]:
    """`names` are from `ANALYSES` and `classifiers`."""
    chosen = [classifier for classifier in classifiers if classifier.name in names]
    if unknown := sorted(set(names) - set(ANALYSES) - {classifier.name for classifier in chosen}):
        raise InputError(f"There is no analysis called {unknown[0]!r}; choose from {', '.join(ANALYSES)}.")
    utterances = split_utterances(fresh.analysis)
    for classifier in chosen:
        if classifier.restricted and not allow_restricted:
            raise InputError(f"{classifier.name} may infer emotion or certainty, and such models are switched off.")

    entries: list[dict[str, Any]] = [{"start": one.start, "end": one.end, "text": one.text} for one in utterances]
    cues = []
    for utterance, entry in zip(utterances, entries, strict=True):
        measures = measure_utterance(utterance, fresh.recording) if chosen or "features" in names else {}
        if "mood" in names:
            entry["mood"], entry["question_form"] = find_mood(utterance)
        if "intonation" in names:
            entry["intonation"] = _intonation(utterance)
        if "particles" in names:
            entry["particles"] = _particles(utterance)
        if "features" in names:
            entry["features"] = measures
        if chosen:
            cues.append(gather_cues(utterance, measures, fresh.frames, role=role))
    for classifier in chosen:
        for entry, prediction in zip(entries, classifier.predict(cues, baseline), strict=True):
            entry.setdefault("predictions", {})[classifier.name] = prediction
    return {"utterances": _plain(entries)}


def table_rows(described: dict[str, Any]) -> list[dict[str, Any]]:
    """One flat row per utterance, as `pandas.DataFrame` and `csv.DictWriter` take them."""
    rows = []
    for entry in described["utterances"]:
        row = {key: entry[key] for key in ("start", "end", "text", "mood", "question_form") if key in entry}
        if "intonation" in entry:
            row["tones"] = entry["intonation"] and entry["intonation"]["tones"]
        if "particles" in entry:
            row["particles"] = "|".join(particle["contour"] or "unclear" for particle in entry["particles"])
        for name, prediction in entry.get("predictions", {}).items():
            row[f"{name}:labels"] = "|".join(prediction["labels"])
            row |= {f"{name}.{label}": score for label, score in prediction["scores"].items()}
        rows.append(row | entry.get("features", {}))
    return rows


def _analyse(source: str | Path | bytes, transcript: str | None) -> FreshAnalysis:
    return analyse(source if isinstance(source, bytes) else Path(source), transcript=transcript)


def _intonation(utterance: Utterance) -> dict[str, Any] | None:
    times, hz = momel.find_targets(utterance.pitch)
    if len(times) == 0:
        return None
    coding = code_targets(times, hz)
    targets = zip(times + utterance.start, hz, coding.tones, strict=True)
    return {
        "tones": coding.tones,
        "targets": [{"time": time, "hz": round(height, 1), "tone": tone} for time, height, tone in targets],
        "key_hz": round(coding.key_hz, 1),
        "span_octaves": coding.span_octaves,
        "error_semitones": momel.resynthesis_error(utterance.pitch, times, hz),
        "tones_error_semitones": momel.resynthesis_error(utterance.pitch, times, coding.hz),
    }


def _particles(utterance: Utterance) -> list[dict[str, Any]]:
    hums = [word for word in utterance.words if word.text in wording.HUMS]
    spans: list[Span] = [
        *hums,
        *(one for one in utterance.within(utterance.analysis.disfluencies) if one.kind == "filled_pause"),
    ]
    if utterance.is_hum:
        spans = [utterance]
    found = []
    for span in sorted(spans, key=lambda span: span.start):
        shape = classify_particle(Utterance(span.start, span.end, utterance.analysis).pitch)
        fields = asdict(shape) if shape else dict.fromkeys(("type", "contour", "meaning"))
        found.append({"start": span.start, "end": span.end} | fields)
    return found


def _plain(value: Any) -> Any:
    """Python's own numbers, rounded, with None for NaN."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, str | int | None):
        return value
    return round(float(value), 4) if math.isfinite(value) else None
