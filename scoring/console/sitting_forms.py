"""The forms for finding and finalising sittings, and for editing levels."""

import hashlib
from typing import Any

from django import forms

from scoring.models.levels import Level, Levels
from scoring.records.levels import LONGEST_DESCRIPTOR, LONGEST_NAME
from scoring.records.sitting_assembly import AssembledSitting, ItemOnRecord
from scoring.records.sitting_rules import ItemState
from scoring.records.sittings import LARGEST_WEIGHT

_LONGEST_ITEM = 255


class SittingSearch(forms.Form):
    test_taker = forms.CharField(label="Test-taker", required=False, strip=False)
    sitting = forms.CharField(required=False, strip=False)
    finalised = forms.NullBooleanField(
        label="Show", widget=forms.Select(choices=[("", "All"), ("true", "Finalised"), ("false", "Not finalised")])
    )

    @property
    def filters(self) -> dict[str, Any]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}


def _weight_field(**options: Any) -> forms.FloatField:
    return forms.FloatField(min_value=0, max_value=LARGEST_WEIGHT, initial=1, **options)


class FinaliseForm(forms.Form):
    """A field is named after the attempt that was shown, so a page from before a retake cannot finalise."""

    unanswered = forms.CharField(
        label="Items that were set but not answered",
        help_text="One on each line. Each counts as the floor of the scale.",
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 2}),
    )
    unanswered_weight = _weight_field(label="The weight of each")

    def __init__(self, sitting: AssembledSitting, **options: Any) -> None:
        super().__init__(**options)
        self.on_record = sitting.items
        for item in (row.item for row in self.on_record):
            if item.name:
                attributes = {"aria-label": f"Weight of {item.name}", "style": "width: 5.5rem; margin-left: auto"}
                self.fields[f"weight-{item.response}"] = _weight_field(widget=forms.NumberInput(attributes))
            if item.state == ItemState.FAULT:
                self.fields[f"waive-{item.response}"] = forms.BooleanField(required=False)

    @property
    def rows(self) -> list[tuple[ItemOnRecord, forms.BoundField | None, forms.BoundField | None]]:
        def field(name: str) -> forms.BoundField | None:
            return self[name] if name in self.fields else None

        return [
            (row, field(f"weight-{row.item.response}"), field(f"waive-{row.item.response}")) for row in self.on_record
        ]

    def clean_unanswered(self) -> list[str]:
        names = [line.strip() for line in self.cleaned_data["unanswered"].splitlines() if line.strip()]
        if answered := {row.item.name for row in self.on_record}.intersection(names):
            raise forms.ValidationError(f"These were answered: {', '.join(sorted(answered))}.")
        if any(len(name) > _LONGEST_ITEM for name in names):
            raise forms.ValidationError(f"A name may have at most {_LONGEST_ITEM} characters.")
        return names

    def clean(self) -> None:
        if any(name.startswith("weight-") for name in self.errors):
            raise forms.ValidationError("Give every item a weight of 0 or more. New responses may have arrived.")

    @property
    def weights(self) -> dict[str, float]:
        given = self.cleaned_data
        answered = {row.item.name: given.get(f"weight-{row.item.response}", 1.0) for row in self.on_record}
        return answered | dict.fromkeys(given["unanswered"], given["unanswered_weight"])

    @property
    def waivers(self) -> list[str]:
        return [str(row.item.response) for row in self.on_record if self.cleaned_data.get(f"waive-{row.item.response}")]


class LevelsForm(forms.Form):
    """The page sends back a digest of what it showed, so that it cannot undo another's change unseen."""

    shown = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, present: Levels, **options: Any) -> None:
        super().__init__(**options)
        self.present = present
        self.digest = self.fields["shown"].initial = hashlib.sha256(repr(present).encode()).hexdigest()
        for index, level in enumerate(present.levels):
            self.fields[f"name-{index}"] = forms.CharField(label="Name", max_length=LONGEST_NAME, initial=level.name)
            self.fields[f"descriptor-{index}"] = forms.CharField(
                label="Descriptor",
                max_length=LONGEST_DESCRIPTOR,
                initial=level.descriptor,
                widget=forms.Textarea({"rows": 3}),
            )
            self.fields[f"starts_at-{index}"] = forms.FloatField(
                label="Starts at", initial=level.starts_at, disabled=index == 0
            )

    @property
    def rows(self) -> list[tuple[float, dict[str, forms.BoundField]]]:
        return [
            (level, {part: self[f"{part}-{index}"] for part in ("name", "descriptor", "starts_at")})
            for index, level in enumerate(self.present.scale.levels)
        ]

    def clean(self) -> None:
        if self.cleaned_data.get("shown") != self.digest:
            raise forms.ValidationError("The levels or the scale changed after you opened this page. Open it again.")

    @property
    def levels(self) -> list[Level]:
        return [
            Level(level, **{part: self.cleaned_data[field.name] for part, field in fields.items()})
            for level, fields in self.rows
        ]
