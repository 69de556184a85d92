"""The forms for giving a rating, and for importing ratings."""

from typing import Any

from django import forms

from prosody_core.ratings.rated import RatingScale
from scoring.models import SCORE_NAMES
from scoring.records.ratings.files import LONGEST_NAME, LONGEST_NOTE


class RatingForm(forms.Form):
    """The page sends back the scale that it showed, which may have changed since."""

    scale = forms.CharField(widget=forms.HiddenInput, required=False)
    note = forms.CharField(required=False, max_length=LONGEST_NOTE, widget=forms.Textarea({"rows": 2}))

    def __init__(self, scale: RatingScale, **options: Any) -> None:
        shown = f"{scale.low:g} to {scale.high:g} {scale.name}".strip()
        self.rating_scale, self.is_stale = scale, "data" in options and options["data"].get("scale") != shown
        if self.is_stale:
            # The marks meant something else, so they are cleared. The note is kept, and the form can be sent again.
            options["data"] = {"scale": shown, "note": options["data"].get("note", "")}
        super().__init__(**options)
        self.fields["scale"].initial = shown
        self.fields |= {name: _mark_field(scale, required=name == "delivery") for name in SCORE_NAMES}
        self.fields["delivery"].widget.attrs["autofocus"] = True

    @property
    def mark_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in SCORE_NAMES]

    def clean(self) -> None:
        self.cleaned_data.pop("scale", None)
        if self.is_stale:
            raise forms.ValidationError(f"The scale is now {self.rating_scale}. Give your rating again, on that scale.")


def _mark_field(scale: RatingScale, *, required: bool) -> forms.Field:
    if scale.name:
        choices = [("", ""), *((f"{point:g}", scale.show(point)) for point in scale.points)]
        return forms.TypedChoiceField(choices=choices, coerce=float, empty_value=None, required=required)
    return forms.FloatField(required=required, min_value=scale.low, max_value=scale.high, step_size=scale.step)


class ImportForm(forms.Form):
    file = forms.FileField(label="CSV or Excel (.xlsx) file")
    rater = forms.CharField(required=False, max_length=LONGEST_NAME, help_text="For rows that name no rater.")
