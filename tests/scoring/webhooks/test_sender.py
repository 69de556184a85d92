"""Delivery, to receivers of our own on loopback."""

import socket
import ssl
import subprocess
import time
from contextlib import suppress
from datetime import timedelta
from http.client import HTTPException
from threading import Thread

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.http import http_date
from standardwebhooks import Webhook

from prosody_core.errors import Notice
from prosody_core.model.scores import DEFAULT_SCALE
from scoring.models import WebhookDelivery
from scoring.records.erasure import erase_response
from scoring.records.history import append_scores
from scoring.records.outbox import replay_undelivered
from scoring.webhooks import post, sender
from tests.factories import make_response, make_scores
from tests.stack import receiver


def send_now(hook):
    WebhookDelivery.objects.filter(state="pending").update(next_attempt_at=timezone.now())
    sender.send_due(hook.endpoint.pk)
    return WebhookDelivery.objects.first()


def resolve_to(monkeypatch, *answers):
    """Make `hooks.example` resolve to each of these loopback addresses in turn."""
    real, remaining = socket.getaddrinfo, list(answers)
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *rest, **more: real(remaining.pop(0) if host == "hooks.example" else host, *rest, **more),
    )


def test_an_endpoint_gets_signed_messages_for_its_own_platform_and_events(api, platform, other_platform, hook):
    hook.endpoint.delete()
    added = api.post(
        "/api/v1/webhooks/", {"url": f"{hook.url}?a=1", "events": ["response.scored"]}, "application/json"
    ).json()
    make_response(other_platform)
    make_response(platform, verdict=Notice("no_speech", "Nothing."))
    response = make_response(platform, metadata={"é": 1})
    sender.send_due(added["id"])
    ((headers, body),) = hook.messages
    event = Webhook(added["secret"]).verify(body, headers)
    assert (event["type"], hook.paths) == ("response.scored", ["/hook?a=1"])
    assert event["data"] == api.get("/api/v1/responses/").json()["results"][0]
    (logged,) = api.get(f"/api/v1/webhooks/{added['id']}/deliveries/?state=delivered").json()["results"]
    assert (logged["id"], logged["response"], logged["attempts"][0]["status"]) == (
        headers["webhook-id"],
        str(response),
        204,
    )
    assert "secret" not in api.get(f"/api/v1/webhooks/{added['id']}/").json()


def test_a_change_that_is_rolled_back_is_not_announced(platform, hook):
    with suppress(ZeroDivisionError), transaction.atomic():
        make_response(platform)
        assert WebhookDelivery.objects.exists()
        raise ZeroDivisionError
    assert sender.endpoints_with_work() == []


def test_backoff_giving_up_and_replay(api, platform, hook):
    hook.status = 500
    make_response(platform)
    for seconds in sender.RETRY_SECONDS:
        before = timezone.now()
        assert send_now(hook).next_attempt_at >= before + timedelta(seconds=seconds)
    assert sender.endpoints_with_work() == []
    assert send_now(hook).state == "failed"
    hook.status = 200
    assert api.post(f"/api/v1/webhooks/{hook.endpoint.pk}/replay/").json() == {"replayed": 1}
    assert sender.endpoints_with_work() == [hook.endpoint.pk]
    assert send_now(hook).state == "delivered"
    assert len({(headers["webhook-id"], body) for headers, body in hook.messages}) == 1


def test_a_live_message_goes_ahead_of_a_rescorings_backlog(platform, hook):
    earlier = [make_response(platform) for _ in range(sender.AT_ONCE)]
    earlier += [make_response(platform, verdict=Notice("too_little_speech", "")) for _ in range(sender.AT_ONCE)]
    WebhookDelivery.objects.all().delete()
    append_scores({response.pk: make_scores() for response in earlier}, DEFAULT_SCALE)
    live = make_response(platform)
    sender.send_due(hook.endpoint.pk)
    assert str(live.pk) in [event["data"]["id"] for event in hook.events()]
    assert WebhookDelivery.objects.filter(state="pending").count() == sender.AT_ONCE + 1


def test_a_live_message_goes_ahead_of_a_replay_of_everything(platform, hook):
    for _ in range(sender.AT_ONCE):
        make_response(platform)
    replay_undelivered(hook.endpoint)
    live = make_response(platform)
    sender.send_due(hook.endpoint.pk)
    assert live.deliveries.get().state == "delivered"


def test_410_disables_the_endpoint_until_a_replay(api, platform, hook):
    hook.status, route = 410, f"/api/v1/webhooks/{hook.endpoint.pk}/"
    make_response(platform)
    assert send_now(hook).state == "failed"
    hook.status = 204
    make_response(platform)
    send_now(hook)
    assert (len(hook.messages), sender.endpoints_with_work()) == (1, [])
    assert api.get(route).json()["health"] == "disabled"

    assert api.post(f"{route}replay/").json() == {"replayed": 2}
    send_now(hook)
    assert set(WebhookDelivery.objects.values_list("state", flat=True)) == {"delivered"}
    assert api.get(route).json()["health"] == "working"


@pytest.mark.parametrize(
    ("status", "retry_after", "retried_in", "paused_for"),
    [
        (429, lambda: "600", 600, 600),
        (503, lambda: http_date(time.time() + 600), 600, 600),
        (429, lambda: "9" * 5000, sender.LONGEST_WAIT_SECONDS, sender.LONGEST_WAIT_SECONDS),
        (500, lambda: "600", 600, 0),
        (429, lambda: "0", 5, 0),
        (503, lambda: http_date(0), 5, 0),
        (429, lambda: "soon", 5, 5),
        (502, lambda: "", 5, 5),
    ],
)
def test_retry_after_delays_the_message_and_overload_pauses_the_endpoint(
    platform, hook, status, retry_after, retried_in, paused_for
):
    make_response(platform)
    hook.status, hook.headers = status, {"Retry-After": retry_after()}
    before = timezone.now()
    delivery = send_now(hook)
    slack = (timezone.now() - before).total_seconds() + 2
    assert (delivery.next_attempt_at - before).total_seconds() == pytest.approx(retried_in, abs=slack)
    assert ((delivery.endpoint.paused_until or before) - before).total_seconds() == pytest.approx(paused_for, abs=slack)
    assert bool(delivery.endpoint.paused_until) == bool(paused_for)


def test_a_paused_endpoint_is_sent_nothing_until_the_pause_ends(platform, hook):
    make_response(platform)
    platform.webhooks.update(paused_until=timezone.now() + timedelta(hours=1))
    assert (send_now(hook).attempts, sender.endpoints_with_work()) == ([], [])
    platform.webhooks.update(paused_until=timezone.now())
    assert send_now(hook).state == "delivered"


def test_a_failing_endpoint_is_shown_until_a_message_gets_through(admin_client, api, platform, hook):
    pages = [reverse(f"console:{name}", args=[platform.pk]) for name in ("overview", "integration")]
    pages.append(reverse("console:deliveries", args=[platform.pk, hook.endpoint.pk]))
    hook.status = 500
    make_response(platform)
    since = send_now(hook).endpoint.failing_since
    assert send_now(hook).endpoint.failing_since == since
    assert all("It answered 500." in admin_client.get(page).text for page in pages)
    shown = api.get(f"/api/v1/webhooks/{hook.endpoint.pk}/").json()
    assert (shown["health"], shown["last_failure"]) == ("failing", "It answered 500.")

    hook.status = 204
    send_now(hook)
    assert not any("has been failing" in admin_client.get(page).text for page in pages)
    hook.status = 410
    make_response(platform)
    sender.send_due(hook.endpoint.pk)
    assert all("answered 410 Gone" in admin_client.get(page).text for page in pages)


def test_a_redirect_is_not_followed(platform, hook):
    make_response(platform)
    with receiver() as elsewhere:
        hook.status, hook.headers = 307, {"Location": elsewhere.url}
        assert (send_now(hook).state, elsewhere.messages) == ("pending", [])


def test_a_name_for_a_private_address_is_refused_at_delivery(platform, hook, settings, monkeypatch):
    platform.webhooks.update(url=hook.url.replace("127.0.0.1", "hooks.example"))
    resolve_to(monkeypatch, "127.0.0.1")
    settings.WEBHOOK_ALLOWED_NETWORKS = []
    make_response(platform)
    assert "not public" in send_now(hook).attempts[0]["error"]
    assert hook.messages == []


def test_the_vetted_address_is_the_one_connected_to(hook, monkeypatch):
    resolve_to(monkeypatch, "127.0.0.1", "127.0.0.2")
    assert post.post(hook.url.replace("127.0.0.1", "hooks.example"), b"{}", {}).status == 204
    assert hook.messages[0][0]["Host"] == f"hooks.example:{hook.server_port}"


def test_tls_checks_the_name(hook, monkeypatch, program, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=hooks.example -addext subjectAltName=DNS:hooks.example"
    subprocess.run([program("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    hook.get_request = lambda: (context.wrap_socket(hook.socket.accept()[0], server_side=True), ("127.0.0.1", 0))
    resolve_to(monkeypatch, "127.0.0.1", "127.0.0.1")
    url = f"https://hooks.example:{hook.server_port}/"
    with pytest.raises(ssl.SSLCertVerificationError):
        post.post(url, b"{}", {})
    monkeypatch.setattr(post, "tls_context", lambda: ssl.create_default_context(cafile=certificate))
    assert post.post(url, b"{}", {}).status == 204
    with pytest.raises(ssl.SSLCertVerificationError):
        post.post(url.replace("hooks.example", "127.0.0.1"), b"{}", {})


def test_a_receiver_that_drips_is_cut_off(hook, monkeypatch):
    def drip(listener):
        with suppress(OSError), listener.accept()[0] as connection:
            while True:
                connection.send(b"H")
                time.sleep(0.05)

    monkeypatch.setattr(post, "TIMEOUT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises((OSError, HTTPException)):
        Thread(target=drip, args=(listener,), daemon=True).start()
        post.post(f"http://127.0.0.1:{listener.getsockname()[1]}/", b"{}", {})


def test_racing_senders_send_once(together, platform, hook):
    make_response(platform)
    together(*[lambda: sender.send_due(hook.endpoint.pk)] * 4)
    assert len(hook.messages) == 1


def test_a_payload_erased_in_flight_stays_erased(platform, hook):
    response = make_response(platform)
    delivery = WebhookDelivery.objects.get()
    erase_response(response)
    sender._record(delivery, sender._Attempt(timezone.now(), 500))
    assert not WebhookDelivery.objects.exists()


def test_old_deliveries_are_pruned_unless_pending(platform, hook):
    make_response(platform)
    send_now(hook)
    pending = make_response(platform)
    WebhookDelivery.objects.update(created_at=timezone.now() - timedelta(days=31))
    sender.prune_log()
    assert WebhookDelivery.objects.get().response == pending

    platform.webhooks.update(disabled=True)
    sender.prune_log()
    assert not WebhookDelivery.objects.exists()
