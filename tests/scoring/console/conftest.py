from html.parser import HTMLParser

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from scoring.console.models import ReviewPolicy


class _Inputs(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.values, self.select = {}, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "select":
            self.select = given["name"]
        elif tag == "option" and "selected" in given:
            self.values[self.select] = given["value"]
        elif tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.values[given["name"]] = given.get("value", "on" if "checked" in given else "")


@pytest.fixture
def inputs():
    """Call it with a page for what a browser would send from its inputs and selects, the token included."""
    return lambda answer: _Inputs(answer.text).values


class Visitor(Client):
    """A logged-in user, who opens one platform's pages by the name of their route."""

    def __init__(self, platform, name, role):
        super().__init__()
        self.platform, self.user = platform, User.objects.create_user(name, is_staff=True)
        if role:
            platform.memberships.create(user=self.user, role=role)
        self.force_login(self.user)

    def url(self, route, *arguments):
        return reverse(f"console:{route}", args=[self.platform.pk, *arguments])

    def open(self, route, *arguments, **query):
        return self.get(self.url(route, *arguments), query)

    def send(self, route, *arguments, **fields):
        return self.post(self.url(route, *arguments), fields, follow=True)

    def rate(self, response, delivery, **fields):
        return self.post(self.url("rate", response.pk), {"scale": "0 to 10", "delivery": delivery} | fields)


@pytest.fixture
def visitor(platform):
    return lambda name, role, platform=platform: Visitor(platform, name, role)


@pytest.fixture
def admin(visitor):
    return visitor("admin-a", "admin")


@pytest.fixture
def rater(visitor):
    return visitor("rater-a", "rater")


@pytest.fixture
def operator(visitor):
    client = visitor("operator", None)
    User.objects.filter(pk=client.user.pk).update(is_superuser=True)
    return client


@pytest.fixture
def queue_everything(platform):
    ReviewPolicy.objects.create(platform=platform, audit_percent=100)


@pytest.fixture
def tab(browser):
    """A browser tab that fails the test on a script error, a blocked resource, or a request to another host."""
    faults = []
    context = browser.new_context(viewport={"width": 1360, "height": 900})
    context.set_default_timeout(120_000)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on(
        "request", lambda sent: "://localhost:" in sent.url or "://127.0.0.1:" in sent.url or faults.append(sent.url)
    )
    yield page
    context.close()
    # The browser draws its own audio controls from data: URLs.
    assert [fault for fault in faults if "data:image" not in str(fault)] == []


@pytest.fixture
def visit(tab, live_server):
    """Open a page in the tab, as a `Visitor`."""

    def go(client, route, *arguments):
        session = {"name": "sessionid", "value": client.cookies["sessionid"].value, "url": live_server.url}
        tab.context.add_cookies([session])
        tab.goto(live_server.url + client.url(route, *arguments))
        return tab

    return go
