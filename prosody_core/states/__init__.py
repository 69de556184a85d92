"""Analyses beside proficiency: mood, intonation coding, particles, utterance features and trained classifiers.

Cheap to import. The entry points are in `prosody_core.states.describe`.
"""

ANALYSES = {
    "mood": "Declarative, interrogative, imperative or other, with the form of a question",
    "intonation": "MOMEL pitch targets and their INTSINT tones",
    "particles": 'The contour class of "hm"-like particles',
    "features": "Pitch, loudness, pause, formant and voice measures",
}
"""The analyses that need no trained classifier."""

FEATURE_SETS = ("prosodic", "lexical", "encoder")
"""What a classifier can be trained on."""

OPEN_TASKS = ("question", "question_function", "dialogue_act")
"""The tasks known not to infer an inner state. Every other one is restricted."""

MAX_CONTEXT_TURNS = 5
