"""A rating, as it is sent and as it is listed."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework.serializers import BooleanField, CharField, ChoiceField, IntegerField, ListField, ValidationError

from api.serializers.fields import Name, Number, Strict
from api.serializers.inputs import PageQuery
from prosody_core.ratings.rated import CEFR, POINT_NAMES, RatingScale
from scoring.models import SCORE_NAMES, Rating
from scoring.records.describe import OptionalText, Scores, Timestamp, pair
from scoring.records.ratings.files import LONGEST_NOTE
from scoring.records.ratings.writes import new_rating


@extend_schema_field({"anyOf": [{"type": "number"}, {"type": "string", "enum": list(POINT_NAMES[CEFR])}]})
class Mark(Number):
    """A number or, on the platform's own scale, a point's name."""

    def to_internal_value(self, data: Any) -> float:
        is_name = isinstance(data, str) and "scale" not in self.root.initial_data
        point = self.context["platform"].rating_scale.point_named(data) if is_name else None
        return point or super().to_internal_value(data)


class NewRating(Strict):
    rater = Name(
        source="rater_name", max_length=150, help_text="Your own name for the rater. Case and spacing are ignored."
    )
    scale = ListField(
        child=Number(),
        min_length=2,
        max_length=2,
        required=False,
        help_text="Lowest and highest; the platform's by default.",
    )
    blind = BooleanField(default=False, help_text="The rater had not seen the machine's score.")
    queued_for = ChoiceField(
        Rating.QueuedFor.values, required=False, help_text="Why you had it rated. Send `audit` for a random sample."
    )
    note = CharField(default="", allow_blank=True, max_length=LONGEST_NOTE)

    def get_fields(self) -> dict:
        marks = {name: Mark() if name == "delivery" else Mark(default=None, allow_null=True) for name in SCORE_NAMES}
        return super().get_fields() | marks

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        usual = self.context["platform"].rating_scale
        low, high = fields.pop("scale", (usual.low, usual.high))
        if low >= high:
            raise ValidationError({"scale": "Give the lowest rating, then the highest."})
        scale = usual if (low, high) == (usual.low, usual.high) else RatingScale(low, high, step=high - low)
        new_rating(scale, **fields)
        return fields | {"scale": scale}


class RatingQuery(PageQuery):
    history = BooleanField(default=False, help_text="Also list the ratings that were replaced or withdrawn.")


class StoredRating(Scores):
    rater = CharField(source="rater_name", help_text="The name that was given with this rating.")
    rater_id = IntegerField(help_text="The same for all of one person's ratings.")
    scale = pair("The lowest and highest possible rating.", source="ends")
    scale_name = OptionalText(help_text="`cefr` if 1 to 6 stand for A1 to C2.")
    blind = BooleanField()
    counted = BooleanField(
        source="is_counted", help_text="Evidence and training use it: the rater's latest blind rating, or else latest."
    )
    queued_for = OptionalText(help_text=f"Why it was rated: {', '.join(Rating.QueuedFor.values)}, or null.")
    note = CharField()
    created_at = Timestamp()
    withdrawn_at = Timestamp(allow_null=True)

    def get_fields(self) -> dict:
        return super().get_fields() | {"source": ChoiceField(Rating.Source.values)}
