import io
import re
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from api import rate_limit
from api.urls import version_1
from scoring.models import ApiKey, LoginAttempt, WebhookDelivery
from tests.factories import make_rating, make_response

OPERATIONS = [
    (method, str(route.pattern))
    for route in version_1
    for method in ("get", "post", "put", "patch", "delete")
    if hasattr(route.callback.view_class, method) and str(route.pattern) != "levels/"  # These name no record.
]
BODIES = {
    "responses/<uuid:id>/ratings/": {"rater": "r", "delivery": 5},
    "sittings/finalise/": {"test_taker": "private-person"},
    "webhooks/": {"url": "https://platform.example/new"},
}


def command(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def status_with(key):
    return Client().get("/api/v1/responses/", headers={"Authorization": f"Bearer {key}"}).status_code


@pytest.mark.parametrize(("method", "route"), OPERATIONS)
def test_every_route_shows_a_platform_only_its_own(api, platform, other_platform, method, route):
    endpoint = platform.webhooks.create(url="https://platform.example/private-hook")
    response = make_response(platform, test_taker="private-person")
    make_rating(response)
    records = {"responses": response.pk, "sittings": response.sitting_id, "webhooks": endpoint.pk}
    record = records.get(route.split("/")[0], "private-person")
    url = "/api/v1/" + re.sub(r"<\w+:id>", str(record), route)
    url = url.replace("<uuid:delivery_id>", str(WebhookDelivery.objects.get().pk))

    def send(client):
        if method != "post":
            return getattr(client, method)(url)
        if route == "responses/":
            return client.post(url, {"audio": response.open_audio(), "test_taker": "private-person"})
        return client.post(url, BODIES.get(route, {}), "application/json")

    assert send(Client()).status_code == 401
    rivals = send(Client(headers={"Authorization": f"Bearer {ApiKey.issue(other_platform)}"}))
    if "<" in route or route == "sittings/finalise/":
        assert (rivals.status_code, rivals.json()["code"]) == (404, "not_found")
    elif method == "get":
        assert (rivals.status_code, b"private-" in rivals.getvalue()) == (200, False)
    assert (response.test_taker.responses.count(), platform.webhooks.count()) == (1, 1)
    owners = send(api)
    assert owners.status_code < 300
    assert "<" in route or method != "get" or b"private-" in owners.getvalue()


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic abc", "Bearer é"])
def test_a_bad_key_is_401(db, header):
    answer = Client().get("/api/v1/responses/", headers={"Authorization": header})
    assert (answer.status_code, answer.json()["code"], answer["WWW-Authenticate"]) == (401, "unauthenticated", "Bearer")


def test_a_console_login_is_no_key(admin_client):
    assert admin_client.get("/api/v1/responses/").status_code == 401


@pytest.mark.parametrize(
    ("method", "path", "code"),
    [
        ("post", "responses", "not_found"),
        ("get", "responses/1/", "not_found"),
        ("put", "responses/", "method_not_allowed"),
    ],
)
def test_routing_errors_are_problems(api, method, path, code):
    answer = getattr(api, method)(f"/api/v1/{path}")
    assert (answer["Content-Type"], answer.json()["code"]) == ("application/problem+json", code)


def test_an_unknown_host_is_told_what_to_set(api):
    assert "PROSODIST_ALLOWED_HOSTS" in api.get("/api/v1/responses/", headers={"Host": "x.example"}).json()["detail"]


def test_keys_are_hashed_rotated_and_revoked(db):
    first = command("create_platform", "Acme").split()[-1]
    assert first not in str(list(ApiKey.objects.values()))
    second = command("keys", "Acme", "rotate").split()[-1]
    assert (status_with(first), status_with(second)) == (200, 200)
    third = command("keys", "Acme", "rotate", "--grace-hours=0").split()[-1]
    assert (status_with(first), status_with(second), status_with(third)) == (401, 401, 200)
    command("keys", "Acme", "revoke", command("keys", "Acme").splitlines()[-1].split()[0])
    command("keys", "Acme", "rotate")
    assert (status_with(first), status_with(third)) == (401, 401)
    with pytest.raises(CommandError, match="already"):
        command("create_platform", "Acme")


def test_the_rate_limit_is_per_platform_and_minute(api, platform, other_platform, monkeypatch):
    now = [rate_limit.time.time_ns() // 60 * 60 + 45]  # a minute that no other run has counted in
    monkeypatch.setattr(rate_limit, "counts", rate_limit.Counts())
    monkeypatch.setattr(rate_limit.PlatformRateLimit, "timer", lambda _: now[0])
    platform.requests_per_minute = 2
    platform.save()
    answers = [api.get("/api/v1/responses/") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert (answers[2]["Retry-After"], answers[2].json()["code"]) == ("15", "rate_limited")
    assert status_with(ApiKey.issue(other_platform)) == 200
    now[0] += 15
    assert api.get("/api/v1/responses/").status_code == 200


def test_processes_share_the_count_through_redis(settings):
    minute = rate_limit.time.time_ns()
    assert [rate_limit.Counts().add(1, minute) for _ in range(2)] == ([1, 2] if settings.REDIS_URL else [1, 1])


def log_in(password, username="admin", **extra):
    return Client().post("/admin/login/", {"username": username, "password": password}, **extra).status_code


def test_logins_are_throttled(admin_user):
    assert [log_in("wrong", name) for name in ("admin", " admin", "\uff41dmin", "admin", "admin")] == [200] * 5
    assert log_in("password") == 429
    assert log_in("password", HTTP_X_FORWARDED_FOR="127.0.0.9") == 429
    assert log_in("password", REMOTE_ADDR="127.0.0.2") == 302
    LoginAttempt.objects.update(created_at=LoginAttempt.objects.latest("created_at").created_at - timedelta(minutes=16))
    assert [log_in("password") for _ in range(7)] == [302] * 7


def test_one_address_cannot_try_many_accounts(admin_user, monkeypatch):
    monkeypatch.setattr("scoring.console.logins.PER_ADDRESS", 3)
    assert [log_in("wrong", name) for name in "abcd"] == [200, 200, 200, 429]
