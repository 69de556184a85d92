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
from django.utils import timezone
from standardwebhooks import Webhook

from prosody_core.errors import Notice
from scoring.models import WebhookDelivery
from scoring.records.erasure import erase_response
from scoring.webhooks import post, sender
from tests.factories import make_response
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


def test_410_ends_the_retries(platform, hook):
    hook.status = 410
    make_response(platform)
    assert send_now(hook).state == "failed"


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
    assert post.post(hook.url.replace("127.0.0.1", "hooks.example"), b"{}", {}) == 204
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
    assert post.post(url, b"{}", {}) == 204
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
    sender._record(delivery, {"status": 500})
    assert not WebhookDelivery.objects.exists()


def test_old_deliveries_are_pruned_unless_pending(platform, hook):
    make_response(platform)
    send_now(hook)
    pending = make_response(platform)
    WebhookDelivery.objects.update(created_at=timezone.now() - timedelta(days=31))
    sender.prune_log()
    assert WebhookDelivery.objects.get().response == pending
