"""The fields of a response and of a score. The API, its schema, exports and webhooks all take them from here."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, cast

from django.db.models import Model, QuerySet
from rest_framework.serializers import (
    BooleanField,
    CharField,
    ChoiceField,
    DateTimeField,
    DictField,
    Field,
    FloatField,
    ListField,
    ListSerializer,
    Serializer,
    UUIDField,
)

from scoring.models import RESPONSE_EVENTS, SCORE_NAMES, Response, Status

SUMMARY_RELATIONS = ("test_taker", "sitting", "current_score")
RESULT_RELATIONS = (*SUMMARY_RELATIONS, "stored_analysis", "stored_features")

# The columns that a summary reads. One that is missing here costs a query for each row, which a test notices.
_COLUMNS = (
    *("platform", "test_taker__external_id", "sitting__finalised_at", "sitting_name", "item", "status", "audio_name"),
    *("reason_code", "reason_message", "analysis_flags", "duration", "speech_seconds", "groups", "metadata"),
    *("created_at", "finished_at", "updated_at"),
    *(f"current_score__{name}" for name in (*SCORE_NAMES, "completeness", "credit", "scale_low", "scale_high")),
    *(f"current_score__{name}" for name in ("level", "level_name", "interval_low", "interval_high", "flags")),
    *(f"current_score__{name}" for name in ("model", "kind", "author", "reason")),
)


def for_summary(rows: QuerySet[Response]) -> QuerySet[Response]:
    """Fetch what `Summary` reads, in one query."""
    return rows.select_related(*SUMMARY_RELATIONS).only(*_COLUMNS)


# These give what the fields' own methods do, in a fraction of the time.
_BUILT_IN: dict[type, Callable[[Any], Any]] = {CharField: str, UUIDField: str, FloatField: float, BooleanField: bool}


class Output(Serializer):
    """Reads attributes or keys along each field's `source`. A None on the way makes the field null.

    DRF's own loop, which also tries callables and defaults for every field, is too slow for an export.
    """

    @classmethod
    def of(cls, record: Any) -> dict[str, Any]:
        """`record` as plain data. Unlike `cls(record).data`, it does not copy every field first."""
        return _shared(cls).to_representation(record)

    @cached_property
    def _readers(self) -> list[tuple[str, list[str], Callable[[Any], Any], Callable[[Any], Any], bool]]:
        return [
            (
                name,
                field.source_attrs,
                attrgetter(cast(str, field.source)) if field.source_attrs else lambda whole: whole,
                _converter(field),
                field.required or field.read_only,
            )
            for name, field in self.fields.items()
        ]

    def to_representation(self, instance: Any) -> dict[str, Any]:
        data = {}
        is_record = isinstance(instance, Model)
        for name, path, get_attribute, represent, is_required in self._readers:
            try:
                value = get_attribute(instance) if is_record else _follow(instance, path, is_required)
            except AttributeError:  # There is a None or a dictionary on the way.
                value = _follow(instance, path, is_required)
            if value is not None:
                data[name] = represent(value)
            elif is_required:
                data[name] = None
        return data


def _follow(value: Any, path: list[str], is_required: bool) -> Any:
    for step in path:
        if isinstance(value, dict):
            value = value[step] if is_required else value.get(step)
        elif value is not None:
            value = getattr(value, step)
    return value


def _converter(field: Field) -> Callable[[Any], Any]:
    if isinstance(field, ListSerializer | ListField):
        represent = _converter(cast(Field, field.child))
        return lambda items: [None if item is None else represent(item) for item in items]
    return _BUILT_IN.get(type(field), field.to_representation)


@cache
def _shared(kind: type[Output]) -> Output:
    return kind()


def timestamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z") if moment else None


def whole_if_possible(level: float) -> float:
    return int(level) if level == int(level) else level


class Timestamp(DateTimeField):
    """Always in UTC and with microseconds, so that timestamps sort as text."""

    to_representation = staticmethod(timestamp)  # type: ignore[assignment]


class Level(FloatField):
    """A whole level is written as an integer."""

    to_representation = staticmethod(whole_if_possible)  # type: ignore[assignment]


class OptionalText(CharField):
    """Blank in the database, and null outside it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: str) -> Any:
        return value or None


def pair(help_text: str, **options: Any) -> ListField:
    return ListField(child=FloatField(), min_length=2, max_length=2, help_text=help_text, **options)


class Notice(Output):
    code = CharField()
    message = CharField()


class Scores(Output):
    def get_fields(self) -> dict[str, Field]:
        scores: dict[str, Field] = {name: FloatField(allow_null=name != "delivery") for name in SCORE_NAMES}
        return scores | super().get_fields()


class Override(Output):
    author = CharField()
    reason = CharField()


class Scored(Output):
    model = OptionalText(help_text="Null for a reviewer's override.")
    scores = Scores(source="*", allow_null=True)
    completeness = FloatField(allow_null=True, help_text="How much of the task was done, from 0 to 1.")
    credit = FloatField(allow_null=True, help_text="What the answer is worth in a sitting: `delivery`, if complete.")
    scale = pair("The lowest and highest possible score.", source="ends", allow_null=True)
    level = Level(allow_null=True, help_text="The band that `delivery` falls in.")
    level_name = CharField(allow_null=True, help_text="What the platform called that level when the score was given.")
    interval = pair("Holds the raters' median `delivery` 90% of the time.", allow_null=True)
    override = Override(allow_null=True)


def fields_of(kind: type[Output], source: str) -> dict[str, Field]:
    """The fields of `kind`, read from the record at `source`, to stand beside a serializer's own."""
    fields = kind().get_fields()
    for name, field in fields.items():
        field.source = source if field.source == "*" else f"{source}.{field.source or name}"
    return fields


class Summary(Output):
    """What can be said of a response without opening its analysis."""

    id = UUIDField()
    test_taker = CharField(source="test_taker.external_id")
    sitting = OptionalText(source="sitting_name")
    item = OptionalText()
    status = ChoiceField(Status.values)
    reason = Notice(allow_null=True, help_text="Why the machine gave no score. It outlasts an override.")
    flags = Notice(many=True, help_text="Reasons to doubt the score.")
    duration = FloatField(allow_null=True)
    speech_seconds = FloatField(allow_null=True)
    finalised = BooleanField()
    has_audio = BooleanField()
    groups = DictField(child=CharField())
    metadata = DictField()
    created_at = Timestamp()
    finished_at = Timestamp(allow_null=True)
    updated_at = Timestamp()

    def get_fields(self) -> dict[str, Any]:
        own = list(super().get_fields().items())
        place = [name for name, _ in own].index("flags")
        return dict(own[:place]) | fields_of(Scored, "current_score") | dict(own[place:])


class Message(Output):
    """The body of a webhook about a response."""

    type = ChoiceField([event.value for event in RESPONSE_EVENTS])
    timestamp = Timestamp(source="response.updated_at")

    def get_fields(self) -> dict[str, Field]:
        return super().get_fields() | {"data": Summary(source="response")}  # `data` is taken as an attribute.
