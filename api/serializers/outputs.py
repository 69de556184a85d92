"""What the API answers. A view gives a record to `of`, and the OpenAPI schema is made from the same fields."""

from functools import cache

from drf_spectacular.utils import extend_schema_field, extend_schema_serializer, inline_serializer
from rest_framework.serializers import (
    CharField,
    ChoiceField,
    DateTimeField,
    DictField,
    IntegerField,
    ListField,
    Serializer,
    SerializerMethodField,
    URLField,
    UUIDField,
)

from scoring.models import Event, WebhookDelivery, WebhookEndpoint
from scoring.records.describe import OptionalText, Output, Timestamp


@cache
def page_of(item: type[Serializer]) -> Serializer:
    paged = inline_serializer(f"{item.__name__}Page", {"next": URLField(allow_null=True), "results": item(many=True)})
    extend_schema_serializer(many=False)(type(paged))
    return paged


class Problem(Output):
    """RFC 9457 problem details. Programs should read `code`."""

    type = CharField()
    title = CharField()
    status = IntegerField()
    code = CharField()
    detail = CharField()
    request_id = CharField(allow_null=True)

    def get_fields(self) -> dict:
        return super().get_fields() | {"errors": DictField(child=ListField(child=CharField()), required=False)}


class Webhook(Output):
    id = UUIDField()
    url = CharField()
    events = SerializerMethodField()
    health = ChoiceField(WebhookEndpoint.Health.values, help_text="A 410 disables it, and a replay enables it again.")
    failing_since = Timestamp(allow_null=True)
    last_failure = OptionalText()
    paused_until = Timestamp(allow_null=True, help_text="The receiver asked for nothing to be sent before this.")
    created_at = Timestamp()

    @extend_schema_field(ListField(child=ChoiceField(Event.values)))
    def get_events(self, endpoint: WebhookEndpoint) -> list[str]:
        return endpoint.events or Event.values


class WebhookWithSecret(Webhook):
    secret = CharField(help_text="Verifies the signatures. It is shown only once.")


class Attempt(Output):
    at = DateTimeField()
    status = IntegerField(allow_null=True)
    error = CharField(allow_null=True)


class Delivery(Output):
    id = UUIDField(help_text="The message's `webhook-id`.")
    event = ChoiceField(Event.values)
    response = UUIDField(source="response_id", allow_null=True)
    sitting = IntegerField(source="sitting_id", allow_null=True)
    state = ChoiceField(WebhookDelivery.State.values)
    attempts = Attempt(many=True)
    next_attempt_at = Timestamp(allow_null=True)
    created_at = Timestamp()


class Replayed(Output):
    replayed = IntegerField()
