"""A report as one page of HTML that holds its own style, script and sound, and fetches nothing."""

import hashlib
import logging
from base64 import b64encode
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from itertools import accumulate

from django.core.files.storage import default_storage
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from prosody_core.errors import ProsodyError
from scoring.models import Platform, Response, Sitting
from scoring.records.playback import DECODERS, compact
from scoring.reports.content import Answer, report_on
from scoring.reports.transcript import Piece

logger = logging.getLogger(__name__)

MOST_AUDIO_SECONDS = 30 * 60
"""Later answers are shown without their sound. At most this makes a page of about 80 MB, and from WebM a third."""


def report_page(platform: Platform, record: Response | Sitting, *, with_audio: bool = True) -> HttpResponse:
    report = report_on(platform, record)
    sounds = _sounds(report.answers) if with_audio else [""] * len(report.answers)
    answers = [
        {"answer": answer, "sound": sound, "transcript": _transcript(answer.pieces, playable=bool(sound))}
        for answer, sound in zip(report.answers, sounds, strict=True)
    ]
    return _page("report/report.html", {"report": report, "answers": answers})


def dead_link_page() -> HttpResponse:
    return _page("report/dead_link.html", {}, status=404)


def _page(template: str, context: dict[str, object], status: int = 200) -> HttpResponse:
    script = _asset("report.js")
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # The page repeats its policy, so that a copy which is saved or served from elsewhere keeps it.
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    )
    html = render_to_string(template, context | {"style": _asset("report.css"), "script": script, "policy": policy})
    headers = {
        "Content-Security-Policy": policy,
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
        "X-Robots-Tag": "noindex",
    }
    return HttpResponse(html, status=status, headers=headers)


@cache
def _asset(name: str) -> SafeString:
    return mark_safe((files("scoring") / "templates" / "report" / name).read_text(encoding="utf-8"))


def _sounds(answers: Sequence[Answer]) -> list[str]:
    totals = accumulate(answer.seconds if answer.audio_name else 0 for answer in answers)
    with ThreadPoolExecutor(DECODERS) as pool:
        return list(
            pool.map(lambda answer, total: _sound(answer) if total <= MOST_AUDIO_SECONDS else "", answers, totals)
        )


def _sound(answer: Answer) -> str:
    """In Base64, or empty. A report without its sound is better than none."""
    if not answer.audio_name:
        return ""
    try:
        with default_storage.open(answer.audio_name) as file:
            return mark_safe(b64encode(compact(file, answer.seconds)).decode())
    except OSError, ProsodyError:
        logger.exception("A report is shown without one of its recordings")
        return ""


def _transcript(pieces: Sequence[Piece], *, playable: bool) -> SafeString:
    """Built here because a template's loop takes several times as long over a thousand words."""
    return mark_safe(" ".join(_piece(piece, playable) for piece in pieces))


def _piece(piece: Piece, playable: bool) -> SafeString:
    attributes = SafeString()
    if playable:
        start, end = (f"{time:.2f}" for time in piece.played)
        attributes += format_html(' role="button" tabindex="-1" data-start="{}" data-end="{}"', start, end)
    if not piece.kind:
        return format_html("<span{}>{}</span>{}", attributes, piece.text, piece.punctuation)
    return format_html(
        '<span class="{}" title="{}"{}>{}<span class="unseen"> ({})</span></span>{}',
        *(piece.kind, piece.note, attributes, piece.text, piece.note, piece.punctuation),
    )
