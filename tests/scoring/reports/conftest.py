from dataclasses import replace

import pytest

from prosody_core.analysis.types import Ignored, Miscue, Pause
from tests.factories import make_measurement, make_response, wav_bytes


@pytest.fixture
def marked_answer(platform):
    """Makes a response whose two words have every kind of mark on or around them."""

    def make(*score, **fields):
        plain = make_measurement()
        well, yes = plain.analysis.words
        analysis = replace(
            plain.analysis,
            words=(replace(well, accuracy=1.0, in_text=True), yes),
            pauses=(Pause(0.5, 1.2, within_phrase=True),),
            miscues=(
                Miscue(1.2, 1.6, "substitution", "no", "yes"),
                Miscue(1.6, 1.6, "omission", "<please>", None),
            ),
            ignored=(Ignored(1.7, 2.0, "other_voice"),),
        )
        fields = {"audio": wav_bytes(seconds=2), "sitting": "june", "item": "q1"} | fields
        return make_response(platform, *score, measurement=replace(plain, analysis=analysis), **fields)

    return make
