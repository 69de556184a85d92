"""The fields of a sitting. The API, its schema, exports and webhooks all take them from here."""

from rest_framework.serializers import (
    BooleanField,
    CharField,
    ChoiceField,
    DictField,
    Field,
    FloatField,
    IntegerField,
    ListField,
    UUIDField,
)

from scoring.models import SITTING_EVENTS, Status
from scoring.records.describe import Level, Notice, OptionalText, Output, Scores, Timestamp, fields_of, pair
from scoring.records.sitting_assembly import SittingStatus
from scoring.records.sitting_rules import ItemState


class Figures(Output):
    scores = Scores(allow_null=True, help_text="Null if no item counts, or if the items are on several scales.")
    credit = FloatField(allow_null=True, help_text="The weighted mean of the items' credit, as `scores.delivery` is.")
    completeness = FloatField(allow_null=True, help_text="How much of the items' tasks was done, from 0 to 1.")
    scale = pair("The lowest and highest possible score.", source="ends", allow_null=True)
    level = Level(source="level.level", allow_null=True)
    level_name = CharField(source="level.name", allow_null=True)
    level_descriptor = CharField(source="level.descriptor", allow_null=True)
    interval = pair("The weighted mean of the items' intervals.", allow_null=True)


class Combination(Figures):
    responses = IntegerField()


class SittingFlag(Notice):
    items = ListField(child=CharField())


class SittingProblem(Output):
    code = CharField(source="notice.code")
    message = CharField(source="notice.message")
    item = OptionalText(source="item.name")
    response = UUIDField(source="item.response", allow_null=True)


class ItemAttempt(Output):
    id = UUIDField()
    status = ChoiceField(Status.values)
    credit = FloatField(source="current_score.credit", allow_null=True)
    created_at = Timestamp()


class SittingItem(Output):
    item = OptionalText(source="item.name")
    state = ChoiceField(list(map(str, ItemState)), source="item.state")
    weight = FloatField(source="item.weight")
    credit = FloatField(allow_null=True, help_text="What it adds to the mean. Null if it does not count.")
    scores = Scores(source="item.mark.scores", allow_null=True)
    completeness = FloatField(source="item.mark.completeness", allow_null=True)
    overridden = BooleanField(source="item.mark.overridden", allow_null=True)
    reason = Notice(source="item.reason", allow_null=True, help_text="Why it has no score.")
    flags = Notice(source="item.flags", many=True)
    response = UUIDField(source="item.response", allow_null=True, help_text="The attempt that counts, unless erased.")
    attempts = ItemAttempt(many=True, help_text="Oldest first.")


class SittingSummary(Output):
    id = IntegerField(source="record.pk")
    test_taker = CharField(source="record.test_taker.external_id")
    sitting = OptionalText(source="record.name")
    status = ChoiceField(list(map(str, SittingStatus)), help_text="Only a finalised sitting's figures may be issued.")
    problems = SittingProblem(many=True, help_text="Why it is incomplete.")
    flags = SittingFlag(many=True, help_text="Reasons to doubt the answers that count.")
    by_scale = Combination(source="result.by_scale", many=True)
    responses = DictField(source="status_counts", child=IntegerField(), help_text="How many there are of each status.")
    created_at = Timestamp(source="record.created_at")
    finalised_at = Timestamp(source="record.finalised_at", allow_null=True)
    revision = IntegerField(source="final.revision", allow_null=True, help_text="1 when finalised; overrides add 1.")

    def get_fields(self) -> dict[str, Field]:
        own = super().get_fields()
        first = {name: own.pop(name) for name in ("id", "test_taker", "sitting", "status")}
        return first | fields_of(Figures, "figures") | own


class Sitting(SittingSummary):
    items = SittingItem(many=True)


class SittingMessage(Output):
    """The body of a webhook about a sitting. It names no response, so it need not go when one is erased."""

    type = ChoiceField([event.value for event in SITTING_EVENTS])
    timestamp = Timestamp(source="sitting.final.changed_at")

    def get_fields(self) -> dict[str, Field]:
        return super().get_fields() | {"data": SittingSummary(source="sitting")}  # `data` is taken as an attribute.
