"""Request bodies and queries."""

from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from api.serializers.fields import Groups, JsonObject, Moment, Name, Strict
from prosody_core.errors import InputError
from prosody_core.states import ANALYSES
from prosody_core.task import FREE_TASK, LONGEST_SECONDS, LONGEST_TEXT, Task
from scoring.models import Event, Status, WebhookDelivery
from scoring.records.classifiers import usable_classifiers
from scoring.records.paging import PAGE_SIZE
from scoring.webhooks.destinations import validate_url


class Upload(Strict):
    audio = serializers.FileField(allow_empty_file=True, help_text="Audio or video, up to 100 MB and 15 minutes.")
    test_taker = Name(help_text="Your own id for the speaker, in any script, matched exactly. Not `.` or `..`.")
    item = Name(default="", allow_blank=True, help_text="Your own id for the question.")
    sitting = Name(default="", allow_blank=True, help_text="Responses with the same sitting are combined.")
    transcript = serializers.CharField(
        source="supplied_transcript",
        default="",
        allow_blank=True,
        max_length=30_000,
        help_text="What was said, if you know. Those of its words that the sound bears out are used.",
    )
    prompt = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=LONGEST_TEXT,
        help_text="The question that was asked. Hearing it in the recording earns nothing.",
    )
    passage = serializers.CharField(
        required=False, allow_blank=True, max_length=LONGEST_TEXT, help_text="What was to be read or repeated."
    )
    expected_seconds = serializers.FloatField(
        required=False, allow_null=True, help_text=f"How long a full answer is, up to {LONGEST_SECONDS} s."
    )
    answer_starts_at = serializers.FloatField(
        required=False, allow_null=True, help_text=f"Seconds before which nothing counts, up to {LONGEST_SECONDS}."
    )
    groups = Groups(
        default=dict, help_text="A JSON object of up to 20 plain values, for fairness reports and never for scoring."
    )
    metadata = JsonObject(
        default=dict, help_text="Any JSON object up to 8 KB and 8 levels deep, returned with the result."
    )
    analyses = serializers.ListField(
        child=Name(allow_blank=True),
        default=list,
        max_length=20,
        help_text=f"Optional analyses, repeated or with commas: {', '.join(ANALYSES)}, or an installed classifier.",
    )

    def validate_test_taker(self, name: str) -> str:
        if not name.strip() or name in (".", ".."):  # which no URL can name
            raise serializers.ValidationError("This id cannot be used.")
        return name

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        for name in asdict(FREE_TASK).keys() & fields.keys():
            try:
                Task(**{name: fields[name]})
            except InputError as error:
                raise serializers.ValidationError({name: str(error)}) from None
        return fields

    def validate_analyses(self, values: list[str]) -> list[str]:
        names = {name for value in values for name in value.replace(",", " ").split()}
        if names - ANALYSES.keys():
            available = [*ANALYSES, *usable_classifiers(self.context["platform"]).values_list("name", flat=True)]
            if missing := sorted(names.difference(available)):
                raise serializers.ValidationError(
                    f"Unknown, or switched off by the operator: {', '.join(missing)}. "
                    f"Choose from: {', '.join(available)}."
                )
        return sorted(names)


class PageQuery(Strict):
    cursor = Name(required=False, help_text="From the `next` link of a page.")
    limit = serializers.IntegerField(default=PAGE_SIZE, min_value=1, max_value=500)


class ResponseFilter(Strict):
    # A blank filter is passed on, and matches the responses that have no such name, never all of them.
    test_taker = Name(required=False, allow_blank=True)
    sitting = Name(required=False, allow_blank=True)
    item = Name(required=False, allow_blank=True)
    status = serializers.ChoiceField(Status.values, required=False)
    flagged = serializers.BooleanField(required=False)
    overridden = serializers.BooleanField(required=False)
    since = serializers.DateField(required=False, help_text="Uploaded on this day or later, in UTC.")
    until = serializers.DateField(required=False, help_text="Uploaded on this day or earlier, in UTC.")
    changed_since = Moment(required=False, help_text="Only those changed at or after this time, oldest change first.")


class ResponseQuery(PageQuery, ResponseFilter):
    pass


class DeliveryQuery(PageQuery):
    state = serializers.ChoiceField(WebhookDelivery.State.values, required=False)


class NewWebhook(Strict):
    url = serializers.CharField(max_length=2000, validators=[validate_url])
    events = serializers.ListField(
        child=serializers.ChoiceField(Event.values), default=list, max_length=10, help_text="All of them if left out."
    )
