from dataclasses import replace

from prosody_core.analysis.types import Miscue
from scoring.reports.transcript import pieces_of
from tests.scripted import Say, Um, Wait, script


def test_only_pauses_that_break_the_flow_are_marked():
    analysis = script(
        *(Say("i"), Wait(0.3, within_phrase=True), Say("like"), Wait(0.6, within_phrase=True), Say("paris.")),
        *(Wait(1.0), Um(), Say("yes."), Wait(2.0), Say("paris")),
    )
    pieces = pieces_of(replace(analysis, transcript="I like Paris. Yes. Paris"))
    assert [piece.text for piece in pieces] == ["I", "like", "0.6 s", "Paris", "um", "Yes", "2.0 s", "Paris"]


def test_miscues_are_marked_where_they_happened():
    analysis = script(*map(Say, ["the", "big", "balloons", "walk"]))
    _, big, balloons, walk = analysis.words
    miscues = (
        Miscue(big.start, big.end, "insertion", None, "big"),
        Miscue(balloons.start, balloons.end, "substitution", "elephants", "balloons"),
        Miscue(walk.start, walk.start, "omission", "can", None),
        Miscue(walk.end, walk.end, "omission", "i'm", None),
    )
    assert [(piece.text, piece.note) for piece in pieces_of(replace(analysis, miscues=miscues))] == [
        ("The", ""),
        ("big", "not in the text"),
        ("balloons", "the text has “elephants”"),
        ("can", "left out"),
        ("walk", ""),
        ("I'm", "left out"),
    ]
