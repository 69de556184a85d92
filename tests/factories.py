"""Records for tests, made through the service's own functions but without analysing any audio."""

import io
import wave

import numpy as np
from django.core.files.base import ContentFile

from prosody_core.analysis.types import Analysis, Contour, Pause, Phone, Syllable, Word
from prosody_core.errors import Notice
from prosody_core.features.types import Features
from prosody_core.model.scores import DEFAULT_SCALE, SUBSCORES, Contribution, Scores
from prosody_core.result import Measurement, Result
from scoring.jobs import results
from scoring.models import Rating
from scoring.records import uploads
from scoring.records.ratings.raters import find_or_add_rater


def wav_bytes(seconds=0.5, hertz=200):
    """A tone: valid audio, but no answer."""
    samples = 8000 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * 16_000)) / 16_000)
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return buffer.getvalue()


def make_scores(
    delivery=7.0, *, model="test-1", scale=DEFAULT_SCALE, flags=(), margin=1.0, completeness=1.0, **subscores
):
    return Scores(
        model=model,
        values={"delivery": delivery} | dict.fromkeys(SUBSCORES, delivery) | subscores,
        level=scale.level(delivery),
        interval=(max(delivery - margin, scale.low), min(delivery + margin, scale.high)),
        explanations={"delivery": (Contribution("fluency", 0.4),)},
        flags=tuple(flags),
        completeness=completeness,
        floor=scale.low,
        ceiling=scale.high,
    )


def make_measurement(*, speech_seconds=10.0, flags=()):
    """Two words. Its features fit no real model: for that, use the `sample_measurement` fixture."""
    phones = (Phone(0.1, 0.5, "EH1", 0), Phone(1.2, 1.6, "EH1", 1))
    analysis = Analysis(
        duration=2.0,
        pitch=Contour(np.linspace(180, 120, 200, dtype=np.float32)),
        intensity=Contour(np.full(200, 65, np.float32)),
        words=(Word(0.1, 0.5, "well"), Word(1.2, 1.6, "yes", ".")),
        phones=phones,
        syllables=(Syllable(0.1, 0.5, phones[0]), Syllable(1.2, 1.6, phones[1], stressed=True, tone="L-L%")),
        pauses=(Pause(0.5, 1.2),),
        transcript="Well yes.",
        flags=tuple(flags),
    )
    return Measurement(analysis, Features({"words_per_second": 1.3}, np.zeros(4, np.float16), speech_seconds))


def queue_response(platform, *, test_taker="ana", audio=None, **fields):
    """An accepted upload. `fields`: sitting, item, groups, metadata, ..."""
    return uploads.accept(platform, ContentFile(audio or wav_bytes()), test_taker=test_taker, **fields)[0]


def make_response(platform, delivery=7.0, *, verdict=None, measurement=None, scale=DEFAULT_SCALE, **fields):
    """A finished response. `verdict` is `Scores`, or a `Notice` for an unscorable one."""
    response = queue_response(platform, **fields)
    verdict = verdict or make_scores(delivery, scale=scale)
    results.complete(response.job, Result(measurement or make_measurement(), verdict), scale)
    response.refresh_from_db()
    return response


def make_failure(platform, **fields):
    """A response on which the service has given up."""
    response = queue_response(platform, **fields)
    results.fail(response.job, Notice("analysis_error", "The analysis went wrong."))
    response.refresh_from_db()
    return response


def make_rating(response, delivery=7.0, *, rater="rater-1", **fields):
    defaults = {"scale_low": 0, "scale_high": 10, "source": Rating.Source.API, "rater_name": rater}
    rater = find_or_add_rater(response.platform, rater)
    return Rating.objects.create(response=response, rater=rater, delivery=delivery, **defaults | fields)
