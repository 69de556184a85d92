"""Locks, passwords, and who is left in charge."""

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from scoring.console import logins

OLD, NEW = "a long old password", "a long new password"
RESET = {"new_password1": NEW, "new_password2": NEW}


def log_in(password, name="rater-a"):
    return Client().post("/admin/login/", {"username": name, "password": password}).status_code


@pytest.fixture
def locked(rater):
    rater.user.set_password(OLD)
    rater.user.save()
    assert [log_in("wrong") for _ in range(logins.PER_PAIR)] + [log_in(OLD)] == [200] * logins.PER_PAIR + [429]
    return rater.user.memberships.get()


def test_an_admin_lifts_a_lock(admin, locked):
    assert admin.open("team").context["locked"] == [locked.user]
    assert admin.send("member", locked.pk, unlock="").context["locked"] == []
    assert log_in(OLD) == 302


def test_the_operator_lifts_a_lock(operator, locked):
    assert "Locked" in operator.get("/admin/auth/user/").text
    operator.post(f"/admin/auth/user/{locked.user_id}/unlock/")
    assert log_in(OLD) == 302


def test_the_operator_lifts_the_lock_on_an_address(operator, monkeypatch):
    monkeypatch.setattr(logins, "PER_ADDRESS", 2)
    assert [log_in("wrong", name) for name in "abc"] == [200, 200, 429]
    (address,) = operator.get("/admin/auth/user/").context["addresses"]
    operator.post("/admin/auth/user/unlock/", {"address": address})
    assert log_in("wrong", "c") == 200


@pytest.mark.parametrize("who", ["admin", "operator", "command"])
def test_a_new_password_lifts_the_lock(admin, operator, locked, monkeypatch, who):
    if who == "admin":
        admin.send("member_password", locked.pk, **RESET)
    elif who == "operator":
        operator.post(f"/admin/auth/user/{locked.user_id}/password/", RESET)
    else:
        monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
        call_command("changepassword", "rater-a")
    assert (log_in(OLD), log_in(NEW)) == (200, 302)


def test_an_admin_cannot_reset_a_login_that_opens_more(platform, other_platform, admin, operator, visitor):
    shared, once_shared = visitor("shared", "rater").user, visitor("once-shared", "rater").user
    other_platform.memberships.create(user=shared)
    other_platform.former_memberships.create(user=once_shared, role="admin")
    platform.memberships.create(user=operator.user)
    for member in platform.memberships.all():
        assert admin.send("member_password", member.pk, **RESET).status_code == 403
    assert not any(user.has_usable_password() for user in User.objects.all())


def test_changing_ones_own_password_needs_the_old_one(rater):
    rater.user.set_password(OLD)
    rater.user.save()
    rater.force_login(rater.user)
    assert rater.post("/admin/password_change/", RESET | {"old_password": "wrong"}).context["form"].errors
    assert "is changed" in rater.post("/admin/password_change/", RESET | {"old_password": OLD}, follow=True).text
    assert log_in(NEW) == 302


def test_a_removed_member_can_be_put_back(platform, admin, rater):
    (former,) = admin.send("member", rater.user.memberships.get().pk, remove="").context["former"]
    assert rater.open("review").status_code == 404
    assert not admin.send("restore_member", former.pk).context["former"]
    assert (rater.open("review").status_code, rater.user.memberships.get().role) == (200, "rater")


@pytest.mark.parametrize("box", ["is_superuser", "is_active"])
def test_the_only_operator_stays_one(operator, admin, inputs, box):
    url = f"/admin/auth/user/{operator.user.pk}/"
    fields = inputs(operator.get(url + "change/"))
    del fields[box]
    assert "the only operator" in operator.post(url + "change/", fields).text
    assert "the only operator" in operator.post(url + "delete/", follow=True).text
    User.objects.filter(pk=admin.user.pk).update(is_superuser=True)
    assert operator.post(url + "change/", fields, follow=True).status_code == 200
    assert list(User.objects.filter(is_superuser=True, is_active=True)) == [admin.user]


def test_the_operator_finds_and_deletes_a_login(operator, visitor):
    user = visitor("Иван", "rater").user
    assert list(operator.get("/admin/auth/user/", {"q": "иван"}).context["page"]) == [user]
    operator.post(f"/admin/auth/user/{user.pk}/delete/")
    assert list(User.objects.all()) == [operator.user]
