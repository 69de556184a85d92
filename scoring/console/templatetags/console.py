"""Small helpers for the console's templates."""

import json
from typing import Any

from django import template
from django.template import Context
from django.urls import reverse

from prosody_core.ratings.rated import RatingScale
from scoring.records.search import SHORT_ID_LENGTH

register = template.Library()

MISSING = "\N{EN DASH}"

# For each entry of the menu: its route, its label, and the other routes that belong to it.
_MENU = {
    "": [("overview", "Overview", ""), ("try", "Try a recording", "")],
    "Results": [
        ("responses", "Responses", "response override erase_response"),
        ("test_takers", "Test-takers", "test_taker erase_test_taker"),
        ("sittings", "Sittings", "sitting"),
    ],
    "Raters": [("review", "Review queue", "rate"), ("ratings", "Ratings", "import")],
    "Scoring": [("models", "Models", "evidence comparison"), ("levels", "Levels", ""), ("runs", "Rescoring", "run")],
    "Platform": [
        ("integration", "Keys and webhooks", "issue_key add_webhook deliveries"),
        ("team", "Team", "member_password"),
        ("settings", "Settings", ""),
    ],
}
_RATERS_MENU = {"": [("review", "Review queue", "rate response")]}


@register.simple_tag(takes_context=True)
def link(context: Context, route: str, *arguments: object) -> str:
    """The URL of a page of the current platform."""
    return reverse(f"console:{route}", args=[context["platform"].pk, *arguments])


@register.simple_tag(takes_context=True)
def menu(context: Context) -> dict[str, list[tuple[str, str, bool]]]:
    here = context["request"].resolver_match.url_name
    return {
        heading: [(link(context, route), label, here in (route, *more.split())) for route, label, more in entries]
        for heading, entries in (_MENU if context["is_admin"] else _RATERS_MENU).items()
    }


@register.filter
def figure(value: float | None, digits: int = 2) -> str:
    """Scores keep both decimals: 6.46 shown as 6.5 would seem to be in the wrong level."""
    return MISSING if value in (None, "") else f"{value:z.{digits}f}"


@register.filter
def signed(value: float | None) -> str:
    return MISSING if value is None else f"{value:+z.2f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def plain(value: float | None) -> str:
    return MISSING if value in (None, "") else f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"


@register.filter
def point_of(rating: float | None, scale: RatingScale) -> str:
    """A rating, by its point's name where the scale has names."""
    return MISSING if rating is None else scale.show(rating)


@register.filter
def percentage(share: float | None) -> str:
    return MISSING if share is None else f"{share:.0%}"


@register.filter
def clock(seconds: float | None) -> str:
    return MISSING if seconds is None else "{}:{:02}".format(*divmod(int(seconds), 60))


@register.filter
def position(value: float, scale: Any) -> str:
    """How far along a scale a value lies, for CSS."""
    return f"{100 * (value - scale.low) / (scale.high - scale.low):.2f}%"


@register.filter
def share_of(part: float, whole: float) -> str:
    return f"{100 * part / (whole or 1):.2f}%"


@register.filter
def words(code: str) -> str:
    return code.replace("_", " ").capitalize().replace("english", "English")


@register.filter
def short(identifier: object) -> str:
    return str(identifier)[-SHORT_ID_LENGTH:]


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def pairs(mapping: dict[str, Any] | None) -> list[tuple[str, Any]]:
    """Unlike `.items` in a template, this is not misled by a user's key that is called `items`."""
    return list((mapping or {}).items())


@register.filter
def compact(count: int) -> str:
    if count >= 999_500:
        return f"{count / 1e6:.2g}M"
    return f"{count / 1000:.{int(count < 9950)}f}k" if count >= 1000 else str(count)
