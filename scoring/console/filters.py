"""The search and filter forms of the lists."""

from typing import Any

from django import forms
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Abs
from django.db.models.lookups import GreaterThanOrEqual

from scoring.models import Platform, Rating, Response, Status, TestTaker
from scoring.records.ratings.queries import every_rating
from scoring.records.search import find_responses, match_test_takers, newest

DISPUTED_SHARE = 0.2
"""A rating disputes a score that is at least this share of the scale away."""
DISPUTES_SOUGHT_IN = 20_000


class Search(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=255, strip=False)

    def __init__(self, platform: Platform, **options: Any) -> None:
        super().__init__(**options)
        self.platform = platform

    def test_takers(self) -> QuerySet[TestTaker]:
        if not self.is_valid():
            return TestTaker.objects.none()
        if text := self.cleaned_data["q"]:
            return TestTaker.objects.filter(pk__in=match_test_takers(self.platform, text))
        return self.platform.test_takers.all()


class ResponseFilter(Search):
    show = forms.ChoiceField()
    item = forms.CharField(required=False, max_length=255, strip=False)
    sitting = forms.CharField(required=False, max_length=255, strip=False)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def __init__(self, platform: Platform, **options: Any) -> None:
        super().__init__(platform, **options)
        scale = platform.load_model().scale
        self.kinds: dict[str, tuple[str, dict[str, Any]]] = {
            "": ("All", {}),
            "pending": ("Waiting for a score", {"pending": True}),
            **{status.value: (status.label, {"status": status}) for status in Status},
            "flagged": ("Flagged", {"flagged": True}),
            "overridden": ("Overridden", {"overridden": True}),
            "disputed": ("Disputed by a rater", {"overridden": False}),
            **{f"level-{level:g}": (f"Level {level:g}", {"scale": scale, "level": level}) for level in scale.levels},
        }
        choices = [(name, label) for name, (label, _) in self.kinds.items()]
        self.fields["show"] = forms.ChoiceField(choices=choices, required=False)
        self.fields["q"].widget.attrs["placeholder"] = "Test-taker or response id"

    def responses(self) -> QuerySet[Response]:
        if not self.is_valid():
            return Response.objects.none()
        wanted = self.cleaned_data
        limits = {name: wanted[name] for name in ("item", "sitting", "since", "until") if wanted[name]}
        among = _disputed(self.platform) if wanted["show"] == "disputed" else None
        return find_responses(self.platform, text=wanted["q"], among=among, **limits, **self.kinds[wanted["show"]][1])


def _disputed(platform: Platform) -> QuerySet[Any]:
    gap, length = Abs(F("delivery") - F("response__delivery")), F("scale_high") - F("scale_low")
    disputing = newest(every_rating(platform), DISPUTES_SOUGHT_IN).filter(
        Exists(Rating.objects.filter(pk=OuterRef("pk")).counted()),
        GreaterThanOrEqual(gap, length * DISPUTED_SHARE),
        scale_low=F("response__scale_low"),
        scale_high=F("response__scale_high"),
    )
    return disputing.values("response")
