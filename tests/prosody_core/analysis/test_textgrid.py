from dataclasses import replace

import parselmouth
import pytest
from parselmouth.praat import call

from prosody_core.analysis.textgrid import to_textgrid
from prosody_core.analysis.types import Word
from tests.scripted import Say, Um, Wait, script


@pytest.fixture
def as_praat_reads_it(tmp_path):
    def read(analysis):
        (tmp_path / "a.TextGrid").write_text(to_textgrid(analysis), encoding="utf-8")
        grid = parselmouth.read(str(tmp_path / "a.TextGrid"))
        tiers = {call(grid, "Get tier name", number + 1): [] for number in range(call(grid, "Get number of tiers"))}
        for line in call(grid, "List", False, 3, True, False).splitlines()[1:]:
            start, tier, label, end = line.split("\t")
            tiers[tier].append((float(start), float(end), label))
        return tiers

    return read


def test_every_event_is_on_its_tier(as_praat_reads_it):
    analysis = script(
        Say("i", abandoned=True), Wait(0.6, True), Um(), Say("i"), Say("won.", stressed=True, tone="L-L%")
    )
    assert as_praat_reads_it(analysis) == {
        "words": [(1.0, 1.2, "i"), (2.1, 2.3, "i"), (2.3, 2.5, "won.")],
        "syllables": [(1.0, 1.2, "AH1"), (2.1, 2.3, "AH1"), (2.3, 2.5, "AH1")],
        "phones": [(1.1, 1.2, "AH1"), (2.2, 2.3, "AH1"), (2.4, 2.5, "AH1")],
        "stress": [(2.45, 2.45, "1")],
        "tones": [(2.5, 2.5, "L-L%")],
        "pauses": [(1.2, 1.8, "within phrase")],
        "chunks": [(1.0, 1.2, "1"), (1.8, 2.5, "2")],
        "fillers": [(1.8, 2.1, "filled_pause")],
        "repeats": [(1.0, 1.2, "repeat")],
    }


@pytest.mark.parametrize("margin", [0, 1])
def test_an_empty_analysis(as_praat_reads_it, margin):
    assert list(as_praat_reads_it(script(margin=margin)).values()) == [[]] * 9


def test_awkward_words(as_praat_reads_it):
    words = (Word(-0.1, 0.5, 'a "b"'), Word(0.4, 1, "né", "…"), Word(0.6, 0.9, "inside"), Word(1.5, 2.7, "late"))
    assert as_praat_reads_it(replace(script(), words=words))["words"] == [
        (0, 0.5, 'a "b"'),
        (0.5, 1, "né… inside"),
        (1.5, 2, "late"),
    ]
