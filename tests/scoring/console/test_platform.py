"""Keys, webhooks, settings and the team; and the operator's own forms."""

from django.contrib.auth.models import User
from django.test import Client

from scoring.console.models import ReviewPolicy
from scoring.models import ApiKey, Platform
from tests.factories import make_response

PASSWORD = {"password1": "a long new password", "password2": "a long new password"}
NO_ROLES = {"memberships-TOTAL_FORMS": 0, "memberships-INITIAL_FORMS": 0}


def test_a_key_is_shown_once_and_can_be_retired_or_revoked(platform, admin):
    key = admin.send("issue_key").context["secret"]
    assert ApiKey.find(key).platform == platform
    assert key not in admin.open("integration").text
    admin.send("revoke_key", platform.keys.get().pk, later="")
    assert ApiKey.find(key).expires_at
    admin.send("revoke_key", platform.keys.get().pk)
    assert ApiKey.find(key) is None


def test_endpoints_are_vetted_and_their_secret_is_shown_once(platform, admin):
    assert "not public" in admin.send("add_webhook", url="https://127.0.0.1/").text
    page = admin.send("add_webhook", url="https://example.invalid/", events=["response.rescored"])
    endpoint = platform.webhooks.get()
    assert endpoint.events == ["response.rescored"]
    assert endpoint.secret in page.text and endpoint.secret not in admin.open("integration").text
    admin.send("remove_webhook", endpoint.pk)
    assert not platform.webhooks.exists()


def test_the_log_and_replay(platform, admin):
    endpoint = platform.webhooks.create(url="https://example.invalid/")
    delivered, failed = (make_response(platform).deliveries.all() for _ in range(2))
    delivered.update(state="delivered", next_attempt_at=None)
    failed.update(state="failed", next_attempt_at=None, attempts=[{"at": "", "status": 410, "error": None}])
    page = admin.open("deliveries", endpoint.pk, state="failed")
    assert page.context["page"].rows == [failed.get()] and "last: 410" in page.text

    admin.send("replay", endpoint.pk)
    assert (delivered.get().state, failed.get().state) == ("delivered", "pending")
    admin.send("replay", endpoint.pk, delivered.get().pk)
    assert delivered.get().state == "pending"


def test_settings(platform, admin):
    good = {"rating_low": 1, "rating_high": 4, "rating_step": 0.5}
    good |= {"audit_percent": 20, "boundary_percent": 0, "uncertain_percent": 50, "ratings_wanted": 1}
    for wrong in ({"rating_high": 1}, {"rating_step": 5}, {"audit_percent": 101}, {"rating_high": "inf"}):
        assert "are saved" not in admin.send("settings", **good | wrong).text
    assert Platform.objects.get().rating_high == 10

    admin.send("settings", **good, allow_sensitive_classifiers="on", requests_per_minute=1)
    saved = Platform.objects.get()
    assert (saved.rating_high, ReviewPolicy.of(saved).audit_percent) == (4, 20)
    assert (saved.allow_sensitive_classifiers, saved.requests_per_minute) == (False, platform.requests_per_minute)


def test_an_admin_manages_the_team(platform, admin):
    admin.send("team", username="rater-b", role="rater", is_superuser="on", **PASSWORD)
    member, newcomer = platform.memberships.get(user__username="rater-b"), Client()
    newcomer.post("/admin/login/", {"username": "rater-b", "password": PASSWORD["password1"]})
    assert [newcomer.get(admin.url(route)).status_code for route in ("review", "team")] == [200, 403]
    admin.send("member", member.pk, role="admin")
    assert newcomer.get(admin.url("team")).status_code == 200
    admin.send("member", member.pk, remove="")
    assert newcomer.get(admin.url("review")).status_code == 404

    admin.send("member", platform.memberships.get().pk, remove="")
    assert platform.memberships.get().user == admin.user


def test_an_admin_cannot_take_over_an_existing_login(platform, admin, operator):
    assert "already exists" in admin.send("team", username="operator", role="rater", **PASSWORD).text
    assert not User.objects.get(username="operator").has_usable_password()


def test_the_operator_adds_a_platform_and_its_admin(operator):
    page = operator.post("/admin/scoring/platform/add/", {"name": "New", "_save": "", **NO_ROLES}, follow=True)
    assert (page.context["title"], page.context["platform"].name) == ("Keys and webhooks", "New")
    role = {"memberships-TOTAL_FORMS": 1, "memberships-0-platform": page.context["platform"].pk}
    operator.post(
        "/admin/auth/user/add/", {"username": "new", "memberships-0-role": "admin"} | PASSWORD | NO_ROLES | role
    )
    login = {"username": "new", "password": PASSWORD["password1"]}
    page = Client().post("/admin/login/", login, follow=True)
    assert (page.context["title"], page.context["platform"].name) == ("Overview", "New")
