"""A response's whole result. The library computes the fields of its analysis, and each must be declared here."""

from typing import Any, get_args, get_type_hints

from rest_framework.serializers import BooleanField, CharField, ChoiceField, DictField, Field, FloatField, ListField

from prosody_core.analysis import types
from prosody_core.model.scores import SUBSCORES
from prosody_core.result import Measurement, describe_measurement, label_term
from scoring.models import Response, Score
from scoring.records.describe import Notice, Output, Scored, Summary, Timestamp, fields_of


def _kinds(event: type) -> ChoiceField:
    return ChoiceField(get_args(get_type_hints(event)["kind"]))


def _accuracy() -> FloatField:
    return FloatField(allow_null=True, help_text="How well it was pronounced, from 0 to 10.")


class Span(Output):
    start = FloatField()
    end = FloatField()


class Phone(Span):
    symbol = CharField(help_text="ARPAbet.")
    accuracy = _accuracy()
    sounds_like = CharField(allow_null=True, help_text="The sound that was said instead, where that is sure.")


class Word(Span):
    text = CharField()
    accuracy = _accuracy()
    stress_error = BooleanField(
        allow_null=True,
        help_text="A suspicion, not a verdict. Null for a word of one syllable or not in the dictionary.",
    )
    phones = Phone(many=True)


class Syllable(Span):
    stressed = BooleanField()
    prominence = FloatField(help_text="How far it stands out; comparable within a recording.")
    tone = ChoiceField(get_args(types.Tone), allow_null=True)


class Pause(Span):
    within_phrase = BooleanField()


class Disfluency(Span):
    kind = _kinds(types.Disfluency)


class Miscue(Span):
    """A place where a reading differs from its passage. An omission takes no time."""

    kind = _kinds(types.Miscue)
    expected = CharField(allow_null=True)
    said = CharField(allow_null=True)


class Ignored(Span):
    """A stretch that is not part of the answer, and why."""

    kind = _kinds(types.Ignored)


class Feedback(Span, Notice):
    subscore = ChoiceField(SUBSCORES, help_text="What the remark is about.")


class Advice(Output):
    """What a teacher would say first."""

    strength = CharField(allow_null=True)
    practise = ListField(child=CharField(), max_length=2, help_text="The most needed first.")


class Analyses(Output):
    utterances = ListField(child=DictField(), help_text="Each has `start`, `end`, `text` and what was asked for.")
    error = Notice(required=False)


class Measured(Output):
    """The library's `describe_measurement`, less what a summary already has."""

    metrics = DictField(child=FloatField(allow_null=True), allow_null=True)
    transcript = CharField(allow_null=True)
    summary = Advice(allow_null=True)
    feedback = Feedback(many=True, allow_null=True)
    words = Word(many=True, allow_null=True)
    syllables = Syllable(many=True, allow_null=True)
    pauses = Pause(many=True, allow_null=True)
    chunks = Span(many=True, allow_null=True)
    disfluencies = Disfluency(many=True, allow_null=True)
    miscues = Miscue(many=True, allow_null=True, help_text="Null without a passage.")
    ignored = Ignored(many=True, allow_null=True)
    analyses = Analyses(allow_null=True)


class Contribution(Output):
    name = CharField()
    points = FloatField()
    label = CharField(help_text="The same in plain words.")  # type: ignore[assignment]

    def to_representation(self, instance: dict[str, Any]) -> dict[str, Any]:
        return super().to_representation(instance | {"label": label_term(instance["name"], instance["points"])})


def _explanations(**options: Any) -> DictField:
    terms = Contribution(many=True)
    return DictField(child=terms, allow_null=True, help_text="What moved each score, and how far.", **options)


class Result(Output):
    """Times are seconds in the uploaded recording. What could not be computed is null."""

    explanations = _explanations(source="response.current_score.explanations")

    def get_fields(self) -> dict[str, Field]:
        return fields_of(Summary, "response") | super().get_fields() | fields_of(Measured, "measured")

    def to_representation(self, instance: Response) -> dict[str, Any]:
        """Select `RESULT_RELATIONS`, or this takes a query for each."""
        stored = getattr(instance, "stored_analysis", None) if instance.analysis_version else None
        standings = instance.current_score.standings if instance.current_score else None
        measured = describe_measurement(instance.load_measurement() if stored else Measurement(), standings)
        measured["analyses"] = stored and stored.states
        return super().to_representation({"response": instance, "measured": measured})


class PastScore(Scored):
    flags = Notice(many=True, help_text="Reasons to doubt the score.")
    kind = ChoiceField(Score.Kind.values)
    current = BooleanField(source="is_current")
    explanations = _explanations()
    created_at = Timestamp()
