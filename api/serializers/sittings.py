"""What is sent and answered about test-takers, sittings, levels and reports."""

from typing import Any

from rest_framework import serializers

from api.serializers.fields import Name, Number, Strict
from api.serializers.inputs import PageQuery
from scoring.records.describe import Level, Output, Timestamp, fields_of, pair
from scoring.records.describe_sittings import Figures, Sitting
from scoring.records.levels import LONGEST_DESCRIPTOR, LONGEST_NAME
from scoring.records.sittings import LARGEST_WEIGHT, MOST_ITEMS


class TestTakerSummary(Output):
    id = serializers.CharField(source="record.external_id")
    created_at = Timestamp(source="record.created_at")


class TestTaker(TestTakerSummary):
    """The figures are those of the first of `sittings`: the one with the newest response."""

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | fields_of(Figures, "figures") | {"sittings": Sitting(many=True)}


class SittingFilter(Strict):
    test_taker = Name(required=False, allow_blank=True)
    sitting = Name(required=False, allow_blank=True, help_text="Blank finds the responses sent without a sitting.")
    finalised = serializers.BooleanField(required=False)


class SittingQuery(PageQuery, SittingFilter):
    pass


class Finalise(Strict):
    test_taker = Name()
    sitting = Name(default="", allow_blank=True, allow_null=True, help_text="Leave it out for the unnamed sitting.")
    items = serializers.DictField(
        child=Number(min_value=0, max_value=LARGEST_WEIGHT),
        default=None,
        allow_null=True,
        help_text="The items that were set, with their weights. One with no response counts as the scale's floor.",
    )
    waive = serializers.ListField(
        child=Name(),
        default=list,
        max_length=MOST_ITEMS,
        help_text="Items with a fault, by name or response id. Each is left out, or an earlier attempt counts.",
    )

    def validate_items(self, items: dict[str, float] | None) -> dict[str, float] | None:
        if items and len(items) > MOST_ITEMS:
            raise serializers.ValidationError(f"A sitting may have at most {MOST_ITEMS:,} items.")
        name = Name(allow_blank=True)
        return items and {name.run_validation(key): weight for key, weight in items.items()}


class Retried(Output):
    queued = serializers.IntegerField()


class OneLevel(Output):
    level = Level()
    name = serializers.CharField()
    descriptor = serializers.CharField()
    starts_at = serializers.FloatField(help_text="The lowest score in it.")


class Levels(Output):
    scale = pair("The lowest and highest possible score.", source="ends")
    levels = OneLevel(many=True, help_text="Lowest first.")


class EditedLevel(Strict):
    level = Number()
    name = serializers.CharField(max_length=LONGEST_NAME)
    descriptor = serializers.CharField(max_length=LONGEST_DESCRIPTOR)
    starts_at = Number(help_text="The cut below it. The lowest level starts at the floor of the scale.")


class EditedLevels(Strict):
    scale = serializers.ListField(
        child=Number(), min_length=2, max_length=2, required=False, help_text="If given, it must be the active scale."
    )
    levels = EditedLevel(many=True, help_text="Every level of the active scale.")

    def validate_scale(self, ends: list[float]) -> Any:
        active = self.context["platform"].load_model().scale
        if ends != [active.low, active.high]:
            raise serializers.ValidationError(f"The active model's scale is now {active.low:g} to {active.high:g}.")
        return ends
