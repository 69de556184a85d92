"""The forms that change something."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.core.validators import RegexValidator

from prosody_core.audio.formats import HEADER_BYTES, MAX_BYTES, check_header, check_size
from prosody_core.errors import InputError, UnscorableError
from prosody_core.ratings.rated import RatingScale
from prosody_core.states import ANALYSES
from prosody_core.task import FREE_TASK, Task
from scoring.console.merging import MergingForm
from scoring.console.models import ReviewPolicy
from scoring.models import SCORE_NAMES, Event, Platform
from scoring.records.classifiers import usable_classifiers
from scoring.webhooks.destinations import validate_url


def _text_area(rows: int) -> forms.Textarea:
    return forms.Textarea({"rows": rows})


class MarksForm(forms.Form):
    """Delivery and the subscores. The page sends back the scale that it showed, which may have changed since."""

    scale = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, low: float, high: float, step: float | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.ends = self.fields["scale"].initial = f"{low:g} to {high:g}"
        for name in SCORE_NAMES:
            self.fields[name] = forms.FloatField(
                required=name == "delivery", min_value=low, max_value=high, step_size=step
            )

    @property
    def mark_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in SCORE_NAMES]

    def clean(self) -> None:
        if self.cleaned_data.pop("scale", self.ends) != self.ends:
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["scale"] = self.ends
            raise forms.ValidationError(f"The scale is now {self.ends}. Check the scores, and save them again.")


class OverrideForm(MarksForm):
    reason = forms.CharField(max_length=2000, widget=_text_area(2), help_text="The platform is sent this too.")


class UploadForm(forms.Form):
    audio = forms.FileField(
        allow_empty_file=True,
        help_text="Audio or video, up to 100 MB and 15 minutes.",
        widget=forms.FileInput({"data-max-bytes": MAX_BYTES}),
    )
    test_taker = forms.CharField(
        label="Test-taker",
        max_length=255,
        initial="console-trial",
        validators=[RegexValidator(r"[\x00-\x1f\x7f]|^\.\.?$", "This id cannot be used.", inverse_match=True)],
        help_text="A real test-taker's id would add the recording to their results.",
    )
    supplied_transcript = forms.CharField(
        label="What was said", required=False, max_length=30_000, widget=_text_area(2), help_text="If you know."
    )
    prompt = forms.CharField(
        label="Question",
        required=False,
        empty_value=None,
        widget=_text_area(2),
        help_text="Hearing it in the recording earns nothing.",
    )
    passage = forms.CharField(
        required=False, empty_value=None, widget=_text_area(3), help_text="What was to be read aloud or repeated."
    )
    expected_seconds = forms.FloatField(label="A full answer, seconds", required=False)
    answer_starts_at = forms.FloatField(label="Answer starts at, seconds", required=False)

    def __init__(self, platform: Platform, **options: Any) -> None:
        super().__init__(**options)
        names = [*ANALYSES, *usable_classifiers(platform).values_list("name", flat=True)]
        self.fields["analyses"] = forms.MultipleChoiceField(
            label="Extra analyses",
            choices=[(name, name) for name in names],
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )

    def clean(self) -> None:
        for name in asdict(FREE_TASK):
            try:
                Task(**{name: self.cleaned_data.get(name)})
            except InputError as error:
                self.add_error(name, str(error).replace(name, "This") if "_" in name else str(error))

    def clean_audio(self) -> UploadedFile:
        audio = self.cleaned_data["audio"]
        try:
            check_size(audio.size)
            check_header(audio.read(HEADER_BYTES))
        except UnscorableError as error:
            raise forms.ValidationError(str(error)) from None
        return audio


class TrainingForm(forms.Form):
    name = forms.CharField(required=False, max_length=100, widget=forms.TextInput({"placeholder": "Optional"}))


class WebhookForm(forms.Form):
    url = forms.CharField(label="URL", max_length=2000, validators=[validate_url])
    events = forms.MultipleChoiceField(
        choices=Event.choices, required=False, widget=forms.CheckboxSelectMultiple, help_text="Tick none for all."
    )


class ScoringForm(MergingForm):
    class Meta:
        model = Platform
        fields = ("rating_scale_name", "rating_low", "rating_high", "rating_step", "min_speech_seconds")
        labels = {
            "rating_low": "Lowest rating",
            "rating_high": "Highest rating",
            "rating_step": "Step",
            "min_speech_seconds": "Least speech, seconds",
        }
        help_texts = {"rating_low": "", "rating_high": ""}

    def clean(self) -> None:
        super().clean()
        if not self.errors:
            try:
                RatingScale(*(self.cleaned_data[f"rating_{part}"] for part in ("low", "high", "step"))).check_step()
            except InputError as error:
                raise forms.ValidationError(f"{error}.") from None


class ReviewPolicyForm(MergingForm):
    class Meta:
        model = ReviewPolicy
        fields = ("audit_percent", "boundary_percent", "uncertain_percent", "ratings_wanted")
