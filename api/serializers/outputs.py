"""The shapes of answers, for the OpenAPI schema. Views build them as plain data, which is several times faster."""

from functools import cache
from typing import Any

from drf_spectacular.utils import extend_schema_serializer, inline_serializer
from rest_framework.serializers import (
    BooleanField,
    CharField,
    ChoiceField,
    DateTimeField,
    DictField,
    FloatField,
    IntegerField,
    ListField,
    Serializer,
    URLField,
    UUIDField,
)

from scoring.models import Event, Rating, Score, Status, WebhookDelivery


def _pair(help_text: str, **options: Any) -> ListField:
    return ListField(child=FloatField(), min_length=2, max_length=2, help_text=help_text, **options)


@cache
def page_of(item: type[Serializer]) -> Serializer:
    paged = inline_serializer(f"{item.__name__}Page", {"next": URLField(allow_null=True), "results": item(many=True)})
    extend_schema_serializer(many=False)(type(paged))
    return paged


class Problem(Serializer):
    """RFC 9457 problem details. Programs should read `code`."""

    type = CharField()
    title = CharField()
    status = IntegerField()
    code = CharField()
    detail = CharField()
    request_id = CharField(allow_null=True)

    def get_fields(self) -> dict:
        return super().get_fields() | {"errors": DictField(child=ListField(child=CharField()), required=False)}


class Notice(Serializer):
    code = CharField()
    message = CharField()


class Scores(Serializer):
    delivery = FloatField()
    fluency = FloatField(allow_null=True)
    intonation = FloatField(allow_null=True)
    rhythm = FloatField(allow_null=True)
    pronunciation = FloatField(allow_null=True)


class Override(Serializer):
    author = CharField()
    reason = CharField()


class Contribution(Serializer):
    name = CharField()
    points = FloatField()


def _explanations() -> DictField:
    return DictField(child=Contribution(many=True), allow_null=True, help_text="What moved each score, and how far.")


class Scored(Serializer):
    model = CharField(allow_null=True, help_text="Null for a reviewer's override.")
    scores = Scores(allow_null=True)
    completeness = FloatField(allow_null=True, help_text="How much of the task was done, from 0 to 1.")
    credit = FloatField(allow_null=True, help_text="What the answer is worth in a sitting: `delivery`, if complete.")
    scale = _pair("The lowest and highest possible score.", allow_null=True)
    level = FloatField(allow_null=True, help_text="The band that `delivery` falls in.")
    interval = _pair("Holds the raters' median `delivery` 90% of the time.", allow_null=True)
    override = Override(allow_null=True)
    flags = Notice(many=True, help_text="Reasons to doubt the score.")


class Summary(Scored):
    id = UUIDField()
    test_taker = CharField()
    sitting = CharField(allow_null=True)
    item = CharField(allow_null=True)
    status = ChoiceField(Status.values)
    reason = Notice(allow_null=True, help_text="Why it is unscorable or failed.")
    duration = FloatField(allow_null=True)
    speech_seconds = FloatField(allow_null=True)
    finalised = BooleanField()
    has_audio = BooleanField()
    groups = DictField(child=CharField())
    metadata = DictField()
    created_at = DateTimeField()
    finished_at = DateTimeField(allow_null=True)
    updated_at = DateTimeField()


class Span(Serializer):
    start = FloatField()
    end = FloatField()


class Word(Span):
    text = CharField()


class Syllable(Span):
    stressed = BooleanField()
    prominence = FloatField(help_text="How far it stands out; comparable within a recording.")
    tone = ChoiceField(["L-L%", "L-H%", "H-L%", "H-H%"], allow_null=True)


class Pause(Span):
    within_phrase = BooleanField()


class Disfluency(Span):
    kind = ChoiceField(["filled_pause", "repeat"])


class Feedback(Span, Notice):
    pass


class Analyses(Serializer):
    utterances = ListField(child=DictField(), help_text="Each has `start`, `end`, `text` and what was asked for.")
    error = Notice(required=False)


class Result(Summary):
    """Times are seconds in the uploaded recording. What could not be computed is null."""

    explanations = _explanations()
    metrics = DictField(child=FloatField(allow_null=True), allow_null=True)
    transcript = CharField(allow_null=True)
    feedback = Feedback(many=True, allow_null=True)
    words = Word(many=True, allow_null=True)
    syllables = Syllable(many=True, allow_null=True)
    pauses = Pause(many=True, allow_null=True)
    chunks = Span(many=True, allow_null=True)
    disfluencies = Disfluency(many=True, allow_null=True)
    analyses = Analyses(allow_null=True)


class PastScore(Scored):
    kind = ChoiceField(Score.Kind.values)
    current = BooleanField()
    explanations = _explanations()
    created_at = DateTimeField()


class Combination(Serializer):
    scores = Scores()
    scale = _pair("The lowest and highest possible score.")
    level = FloatField()
    responses = IntegerField()


class Combined(Serializer):
    scores = Scores(allow_null=True, help_text="Null if nothing is scored, or if the scores are on several scales.")
    scale = _pair("The lowest and highest possible score.", allow_null=True)
    level = FloatField(allow_null=True)


class Sitting(Combined):
    sitting = CharField(allow_null=True)
    by_scale = Combination(many=True)
    responses = DictField(child=IntegerField(), help_text="How many there are of each status.")
    created_at = DateTimeField()
    finalised_at = DateTimeField(allow_null=True)


class TestTakerSummary(Serializer):
    id = CharField()
    created_at = DateTimeField()


class TestTaker(TestTakerSummary, Combined):
    """The scores are those of the first of `sittings`: the one with the newest response."""

    sittings = Sitting(many=True)


class StoredRating(Scores):
    rater = CharField()
    scale = _pair("The lowest and highest possible rating.")
    blind = BooleanField()
    note = CharField()
    created_at = DateTimeField()

    def get_fields(self) -> dict:
        return super().get_fields() | {"source": ChoiceField(Rating.Source.values)}


class Webhook(Serializer):
    id = UUIDField()
    url = CharField()
    events = ListField(child=ChoiceField(Event.values))
    created_at = DateTimeField()


class WebhookWithSecret(Webhook):
    secret = CharField(help_text="Verifies the signatures. It is shown only once.")


class Message(Serializer):
    type = ChoiceField(Event.values)
    timestamp = DateTimeField()

    def get_fields(self) -> dict:
        return super().get_fields() | {"data": Summary()}


class Attempt(Serializer):
    at = DateTimeField()
    status = IntegerField(allow_null=True)
    error = CharField(allow_null=True)


class Delivery(Serializer):
    id = UUIDField(help_text="The message's `webhook-id`.")
    event = ChoiceField(Event.values)
    response = UUIDField()
    state = ChoiceField(WebhookDelivery.State.values)
    attempts = Attempt(many=True)
    next_attempt_at = DateTimeField(allow_null=True)
    created_at = DateTimeField()


class Replayed(Serializer):
    replayed = IntegerField()
