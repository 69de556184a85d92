"""Start-up checks of the settings. Each says how to fix what it finds."""

import os
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning, register

from scoring.runtime.environment import KNOWN


@register()
def check_settings(**_: Any) -> list[CheckMessage]:
    return [*_misspelt_variables(), *_missing_paths(), *_unsafe_combinations()]


def _misspelt_variables() -> Iterator[CheckMessage]:
    for name in os.environ.keys() - KNOWN:
        if name.startswith("PROSODIST_") and not name.startswith("PROSODIST_TEST_"):
            names = [known.removeprefix("PROSODIST_") for known in KNOWN]
            for meant in get_close_matches(name.removeprefix("PROSODIST_"), names, n=1, cutoff=0.7):
                yield Warning(f"{name} is not a setting.", f"Did you mean PROSODIST_{meant}?", id="prosodist.W001")


def _missing_paths() -> Iterator[CheckMessage]:
    if settings.DETECTORS and not Path(settings.DETECTORS).is_file():
        yield Error(
            f"PROSODIST_DETECTORS names {settings.DETECTORS}, which is not a file.",
            "Name a file of fitted detectors, or unset it to use the built-in ones.",
            id="prosodist.E001",
        )


def _unsafe_combinations() -> Iterator[CheckMessage]:
    make_key = "Make one with `openssl rand -base64 48`, and set it as PROSODIST_SECRET_KEY on every machine."
    if len(settings.SECRET_KEY) < 32:
        yield Error("The secret key is shorter than 32 characters.", make_key, id="prosodist.E002")
    if settings.S3_BUCKET and not os.environ.get("PROSODIST_SECRET_KEY"):
        yield Warning(
            "Each machine has its own secret key, so logins will not carry over.", make_key, id="prosodist.W002"
        )
    if not settings.S3_BUCKET and os.environ.get("PROSODIST_S3_ENDPOINT_URL"):
        yield Error(
            "PROSODIST_S3_ENDPOINT_URL is set without a bucket.", "Set PROSODIST_S3_BUCKET.", id="prosodist.E003"
        )
    if settings.WEB_WORKERS > 1 and not settings.REDIS_URL:
        yield Warning(
            "Without Redis, each web process counts rate limits on its own.",
            "Set PROSODIST_BROKER_URL, or PROSODIST_WEB_WORKERS=1.",
            id="prosodist.W003",
        )
    if settings.BEHIND_TLS_PROXY and not os.environ.get("PROSODIST_ALLOWED_HOSTS"):
        yield Warning(
            "Only requests for localhost will be answered.",
            "Set PROSODIST_ALLOWED_HOSTS to the name that the proxy serves.",
            id="prosodist.W004",
        )
