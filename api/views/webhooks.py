"""A platform's webhook endpoints, and their delivery log."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response as Answer

from api import paging
from api.schema import problems
from api.serializers import inputs, outputs
from api.views.base import PlatformView
from scoring.records.outbox import replay_one, replay_undelivered
from scoring.webhooks import endpoints


class Webhooks(PlatformView):
    @extend_schema(
        operation_id="list_webhooks",
        summary="List endpoints",
        parameters=[inputs.PageQuery],
        responses=outputs.page_of(outputs.Webhook),
    )
    def get(self, request: Request) -> Answer:
        return paging.page(request, self.query(inputs.PageQuery), self.platform.webhooks.all(), outputs.Webhook.of)

    @extend_schema(
        operation_id="add_webhook",
        summary="Add an endpoint",
        request=inputs.NewWebhook,
        responses={201: outputs.WebhookWithSecret, **problems(409)},
    )
    def post(self, request: Request) -> Answer:
        endpoint = endpoints.add(self.platform, **self.body(inputs.NewWebhook))
        return Answer(outputs.WebhookWithSecret.of(endpoint), 201)


class OneWebhook(PlatformView):
    @extend_schema(operation_id="get_webhook", summary="Get an endpoint", responses=outputs.Webhook)
    def get(self, request: Request, id: UUID) -> Answer:
        return Answer(outputs.Webhook.of(self.platform.webhooks.get(pk=id)))

    @extend_schema(operation_id="remove_webhook", summary="Remove an endpoint and its log", responses={204: None})
    def delete(self, request: Request, id: UUID) -> Answer:
        endpoints.remove(self.platform, id)
        return Answer(status=204)


class Deliveries(PlatformView):
    @extend_schema(
        operation_id="list_deliveries",
        summary="List an endpoint's deliveries, newest first",
        parameters=[inputs.DeliveryQuery],
        responses=outputs.page_of(outputs.Delivery),
    )
    def get(self, request: Request, id: UUID) -> Answer:
        deliveries = self.platform.webhooks.get(pk=id).deliveries.defer("payload")
        query = self.query(inputs.DeliveryQuery)
        if "state" in query:
            deliveries = deliveries.filter(state=query["state"])
        return paging.page(request, query, deliveries, outputs.Delivery.of)


class ReplayDelivery(PlatformView):
    @extend_schema(
        operation_id="replay_delivery", summary="Send a message again", request=None, responses={202: outputs.Replayed}
    )
    def post(self, request: Request, id: UUID, delivery_id: UUID) -> Answer:
        replay_one(self.platform.webhooks.get(pk=id), delivery_id)
        return Answer(outputs.Replayed.of({"replayed": 1}), 202)


class ReplayUndelivered(PlatformView):
    @extend_schema(
        operation_id="replay_undelivered",
        summary="Send every undelivered message now, and enable the endpoint if it was disabled",
        request=None,
        responses={202: outputs.Replayed},
    )
    def post(self, request: Request, id: UUID) -> Answer:
        return Answer(outputs.Replayed.of({"replayed": replay_undelivered(self.platform.webhooks.get(pk=id))}), 202)
