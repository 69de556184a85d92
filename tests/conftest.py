import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from ipaddress import ip_network
from pathlib import Path
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client
from hypothesis import settings as hypothesis_settings

from scoring.runtime.storage import audio_storage

hypothesis_settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("repeatable")


@pytest.fixture
def platform(db):
    from scoring.models import Platform

    return Platform.objects.create(name="Acme")


@pytest.fixture
def other_platform(db):
    from scoring.models import Platform

    return Platform.objects.create(name="Rival")


@pytest.fixture
def api_key(platform):
    from scoring.models import ApiKey

    return ApiKey.issue(platform)


@pytest.fixture
def api(api_key):
    """A test client that sends `platform`'s key."""
    return Client(headers={"Authorization": f"Bearer {api_key}"})


@pytest.fixture(scope="session")
def sample_path():
    return Path(str(files("prosody_core") / "data" / "sample.opus"))


@pytest.fixture(scope="session")
def sample_measurement(sample_path):
    """The bundled sample through the real pipeline."""
    from prosody_core.pipeline import measure

    return measure(sample_path)


def require_program(*names):
    """The path of the first that is installed. Without one the test is skipped, except in CI, which has them all."""
    for name in names:
        if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
            return path
    (pytest.fail if os.environ.get("PROSODIST_TEST_NO_SKIPS") else pytest.skip)(f"{names[0]} is not installed")


def pytest_collection_modifyitems(items):
    if not os.environ.get("PROSODIST_TEST_SLOW"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip("takes minutes; set PROSODIST_TEST_SLOW=1"))


@pytest.fixture(scope="session")
def program():
    return require_program


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, with a fake microphone; or its Firefox, if PROSODIST_TEST_BROWSER is `firefox`."""
    from playwright.sync_api import sync_playwright

    if os.environ.get("PROSODIST_TEST_BROWSER") == "firefox":
        preferences = {"media.navigator.streams.fake": True, "media.navigator.permission.disabled": True}
        # This channel drives an ordinary Firefox through WebDriver BiDi. Firefox 153 needs Playwright 1.63, not 1.66.
        kind, options = "firefox", {"channel": "moz-firefox", "firefox_user_prefs": preferences}
        executable = require_program("firefox-esr", "firefox")
    else:
        arguments = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream", "--disable-gpu"]
        kind, options = "chromium", {"args": arguments}
        executable = require_program("chromium", "chromium-browser", "google-chrome")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
        launched = playwright[kind].launch(executable_path=executable, **options)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def analyser():
    """A real analysis process, kept warm for the whole run."""
    from scoring.jobs.analyser import new_analyser

    with new_analyser() as shared:
        yield shared


@pytest.fixture
def drain(transactional_db, analyser):
    """Call it to do every waiting job as a worker would, then send the webhooks that are due."""
    from scoring.jobs.worker import work_once
    from scoring.webhooks import sender

    def run():
        while work_once(analyser):
            pass
        while endpoints := sender.endpoints_with_work():
            for endpoint_id in endpoints:
                sender.send_due(endpoint_id)

    return run


@pytest.fixture
def hook(platform, settings):
    """A loopback receiver, registered as `platform`'s webhook `endpoint`."""
    from tests.stack import receiver

    settings.WEBHOOK_ALLOWED_NETWORKS = [ip_network("127.0.0.1")]
    with receiver() as server:
        server.endpoint = platform.webhooks.create(url=server.url)
        yield server


@pytest.fixture
def stored_audio(settings, tmp_path):
    """Gives the test an audio folder of its own. Call it for the files that are there."""
    folder = tmp_path / "audio"
    settings.STORAGES = settings.STORAGES | {
        "default": settings.STORAGES["default"] | {"OPTIONS": {"location": folder}}
    }
    audio_storage().mark()
    return lambda: list(folder.glob("*/*/*"))


@pytest.fixture
def together(transactional_db):
    """Call it with functions to run them at the same moment, each on its own database connection."""

    def run(*functions):
        start = Barrier(len(functions))

        def call(function):
            try:
                start.wait()
                return function()
            finally:
                connection.close()

        with ThreadPoolExecutor(len(functions)) as pool:
            return list(pool.map(call, functions))

    return run
