"""The search and filter forms of the lists."""

from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Abs
from django.db.models.lookups import GreaterThanOrEqual

from scoring.console.archive import first_id_on, match_test_takers, newest, response_with_id
from scoring.modelling.rated import every_rating
from scoring.models import Platform, Response, Status, TestTaker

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
        on_scale = Q(scale_low=scale.low, scale_high=scale.high)
        self.kinds = {
            "": ("All", Q()),
            **{status.value: (status.label, Q(status=status)) for status in Status},
            "flagged": ("Flagged", Q(flagged=True)),
            "overridden": ("Overridden", Q(overridden=True)),
            "disputed": ("Disputed by a rater", Q(overridden=False)),
            **{f"level-{level:g}": (f"Level {level:g}", on_scale & Q(level=level)) for level in scale.levels},
        }
        choices = [(name, label) for name, (label, _) in self.kinds.items()]
        self.fields["show"] = forms.ChoiceField(choices=choices, required=False)
        self.fields["q"].widget.attrs["placeholder"] = "Test-taker or response id"

    def responses(self) -> QuerySet[Response]:
        if not self.is_valid():
            return Response.objects.none()
        wanted = self.cleaned_data
        limits = {
            "item": wanted["item"],
            "sitting_name": wanted["sitting"],
            "pk__gte": wanted["since"] and first_id_on(wanted["since"]),
            "pk__lt": wanted["until"] and first_id_on(wanted["until"], later=timedelta(days=1)),
        }
        rows = Response.objects.filter(*self._scope(), self.kinds[wanted["show"]][1])
        return rows.filter(**{lookup: value for lookup, value in limits.items() if value})

    def _scope(self) -> list[Q]:
        """Each condition keeps to the platform by itself. Naming the platform beside a narrower one would tempt the
        database to walk through all of its responses."""
        platform, wanted, scope = self.platform, self.cleaned_data, []
        if text := wanted["q"]:
            found = response_with_id(platform, text)
            scope.append(Q(pk=found) if found else Q(test_taker__in=match_test_takers(platform, text)))
        if wanted["show"] == "disputed":
            scope.append(_is_disputed(platform))
        return scope or [Q(platform=platform)]


def _is_disputed(platform: Platform) -> Q:
    gap, length = Abs(F("delivery") - F("response__delivery")), F("scale_high") - F("scale_low")
    disputing = newest(every_rating(platform), DISPUTES_SOUGHT_IN).filter(
        GreaterThanOrEqual(gap, length * DISPUTED_SHARE),
        scale_low=F("response__scale_low"),
        scale_high=F("response__scale_high"),
    )
    return Q(pk__in=disputing.values("response"))
