import numpy as np
import pytest

from prosody_core.analysis.types import Analysis, Contour, Phone, Word
from prosody_core.text.dictionary import look_up
from prosody_core.training.pronunciation.marks import RatedWord, marks_by_text, marks_by_time, native_marks
from prosody_core.training.pronunciation.swaps import marks_after_swaps, minimal_pairs


def aligned(text):
    """Each phone lasts a second."""
    words, phones = [], []
    for index, word in enumerate(text.split()):
        start = len(phones)
        phones += [Phone(at, at + 1, symbol, index) for at, symbol in enumerate(look_up(word)[0], start)]
        words.append(Word(start, len(phones), word))
    return Analysis(len(phones), Contour(np.empty(0)), Contour(np.empty(0)), tuple(words), tuple(phones))


def test_marks_find_their_phones_past_a_skipped_word_and_another_variant():
    rated = [
        RatedWord("we", 10, 0, ("W", "IY0"), (10, 9)),
        RatedWord("all", 3, 0, ("AO0", "L"), (0, 0)),
        RatedWord("read", 5, 4, ("R", "IY0", "D"), (2, 6, 8)),
    ]
    marks = marks_by_text(aligned("we read"), rated)
    assert marks.phone.tolist() == [10, 9, 2, 6, 8]
    assert marks.word.tolist() == [10, 10, 5, 5, 5]
    assert marks.wrong_stress.tolist() == [0, 0, 0.8, 0.8, 0.8]


def test_other_words_take_the_marks_of_what_was_said_at_the_time():
    marked = aligned("see")
    marks = marks_by_time(
        aligned("sheet"), marked, marks_by_text(marked, [RatedWord("see", 5, 0, ("S", "IY"), (2, 9))])
    )
    assert marks.phone == pytest.approx([2, 9, np.nan], nan_ok=True)
    assert np.isnan(marks.wrong_stress).all()


@pytest.mark.parametrize(
    ("written", "phones", "word"), [("light", [1, 10, 10], 4), ("lied", [np.nan] * 3, np.nan), ("right", [10] * 3, 10)]
)
def test_only_the_swapped_phone_is_marked_wrong(written, phones, word):
    original = aligned("go right")
    marks = marks_after_swaps(aligned(f"go {written}"), original, native_marks(original))
    assert marks.phone == pytest.approx([10, 10, *phones], nan_ok=True)
    assert marks.word == pytest.approx([10, 10, *[word] * 3], nan_ok=True)


def test_a_minimal_pair_differs_in_one_phone():
    pairs = dict(minimal_pairs("think"))
    assert {"TH", "S"} in pairs.values()
    assert all(sum(map(str.__ne__, look_up(word)[0], look_up("think")[0], strict=False)) == 1 for word in pairs)
