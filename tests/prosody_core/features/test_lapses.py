from dataclasses import replace

import pytest

from prosody_core.features.lapses import find_accent_lapses, find_rhythm_lapses
from tests.scripted import Say, Wait, script

pytestmark = pytest.mark.filterwarnings("error")


def sentence(confidence=0.9, pause_after=None, **changes):
    """A well-said "we went to a shop and bought some bread", but for the changes to the words named."""
    steps = []
    for text, semitones in {"we": 0, "went": 3, "to": 1, "a": 0, "shop": 3, "and": 0, "bought": 2, "some": 0}.items():
        seconds, stress = (0.28, 1) if semitones > 1 else (0.1, 0)
        step = Say(text, seconds, seconds, stress, (semitones, semitones + 2 * stress))
        steps += [replace(step, **changes.get(text, {})), *[Wait(0.6)] * (text == pause_after)]
    last = Say("bread.", 0.35, 0.35, semitones=(3, -2), tone="L-L%")
    analysis = script(*steps, replace(last, **changes.get("bread", {})))
    return replace(analysis, words=tuple(replace(word, confidence=confidence) for word in analysis.words))


def lapses(analysis):
    found = find_accent_lapses(analysis) + find_rhythm_lapses(analysis)
    return [(lapse.kind, analysis.words[lapse.word].text) for lapse in found]


HELD = {"seconds": 0.5, "vowel": 0.5}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"a": {"semitones": 8}}, [("misplaced_accent", "a")]),
        ({"bread": {"semitones": 0}}, [("missing_accent", "bread")]),
        ({"to": HELD}, [("weak_syllable_held", "to")]),
        ({"shop": {"seconds": 0.04, "vowel": 0.04}}, [("stressed_syllable_clipped", "shop")]),
    ],
)
def test_each_kind_is_found_on_its_word(changes, expected):
    assert lapses(sentence(**changes)) == expected


def test_the_clearest_comes_first_and_spans_its_word():
    analysis = sentence(to=HELD, a={"seconds": 0.9, "vowel": 0.9})
    first, second = find_rhythm_lapses(analysis)
    assert (first.start, first.end, second.word) == (analysis.words[3].start, analysis.words[3].end, 2)


def test_a_hesitation_is_not_a_fault_of_rhythm():
    assert lapses(sentence(to=HELD, pause_after="to")) == []


def test_a_word_that_may_have_been_misheard_is_not_quoted():
    assert lapses(sentence(to=HELD, confidence=0.3)) == []
    assert lapses(sentence(bread={"semitones": 0, "text": "breddix."})) == []


def test_no_speech_has_no_lapses():
    assert lapses(script()) == []
