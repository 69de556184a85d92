"""A reason says which way its metric lay, so that fillers never seem to have raised a score."""

from dataclasses import replace

from prosody_core.model.scores import Contribution
from prosody_core.result import describe_scores
from scoring.console.presenting import explain
from scoring.management.score_table import details
from scoring.models import Score
from tests.factories import make_scores

EXPLANATIONS = {
    "fluency": [
        {"name": "fillers_per_word", "points": 0.8},
        {"name": "pause_time_share", "points": -0.6},
        {"name": "articulation_rate", "points": -0.4},
        {"name": "general_impression", "points": 0.3},
        {"name": "repeats_per_word", "points": 0.0},
    ]
}


def test_on_the_command_line():
    terms = tuple(Contribution(**term) for term in EXPLANATIONS["fluency"])
    result = describe_scores(replace(make_scores(), explanations={"fluency": terms}))
    result |= {"status": "scored", "transcript": "", "miscues": None, "ignored": [], "feedback": []}
    result["summary"] = {"strength": "You speak smoothly.", "practise": ["Slow down."]}
    assert list(filter(None, details(result))) == [
        "Fluency raised by fillers: low (+0.8); general impression (+0.3)",
        "Fluency lowered by time spent in silence: high (-0.6); speed while speaking: low (-0.4)",
        "\nStrength: You speak smoothly.",
        "To practise: Slow down.",
    ]


def test_in_the_console():
    assert [term.label for term in explain(Score(explanations=EXPLANATIONS))["fluency"]] == [
        "Fillers: low",
        "Time spent in silence: high",
        "Speed while speaking: low",
        "General impression",
        "Repeats",
    ]
