"""What the report says of each score, in words that a learner can read."""

from dataclasses import dataclass

from prosody_core.model.scores import Scale

_MIDDLE_FROM, _HIGH_FROM = 0.55, 0.8
"""Shares of the scale. On the default one, raters give 5 or 6 to unsteady speech and 7 or 8 to nearly smooth speech."""


@dataclass(frozen=True)
class Skill:
    meaning: str
    low: str
    middle: str
    high: str
    exercise: str

    def descriptor(self, value: float, scale: Scale) -> str:
        return self.high if is_high(value, scale) else self.middle if _share(value, scale) >= _MIDDLE_FROM else self.low


def is_high(value: float, scale: Scale) -> bool:
    return _share(value, scale) >= _HIGH_FROM


def _share(value: float, scale: Scale) -> float:
    return (value - scale.low) / (scale.high - scale.low)


SKILLS = {
    "fluency": Skill(
        "How smoothly you keep going",
        low="Your speech is often broken up or slow.",
        middle="You keep going, with some hesitation.",
        high="You speak smoothly and at a good pace.",
        exercise="Give the same answer three times, and try to pause only where a phrase ends.",
    ),
    "intonation": Skill(
        "How your voice rises and falls",
        low="Your voice does not yet show which words matter.",
        middle="Your voice often moves on the words that matter.",
        high="Your voice rises and falls naturally.",
        exercise="Choose the key word of each sentence, and let your voice move on it.",
    ),
    "rhythm": Skill(
        "Long and short syllables",
        low="Stressed and weak syllables are hard to tell apart.",
        middle="Your stressed syllables often stand out.",
        high="You lengthen and shorten syllables naturally.",
        exercise="Tap the beat as you speak: make stressed syllables long, and the small words short.",
    ),
    "pronunciation": Skill(
        "How clear your sounds are",
        low="Many words are hard to recognise.",
        middle="Most of your words are clear.",
        high="Your words are clear and easy to recognise.",
        exercise="Listen to a few hard words in a dictionary, then record yourself saying them.",
    ),
}

RECORDING_NOTES = {
    "very_short": "This answer is very short, so its scores are less certain.",
    "clipping": "The recording is too loud and distorted, so its scores are less certain.",
    "heavy_noise": "There is loud noise in the recording, so its scores are less certain.",
    "missing_audio": "A little of the recording was lost.",
    "unfinished_file": "The end of the recording may be missing.",
}
"""The only flags that a learner is shown. The others are for reviewers, and some would show how to avoid a check."""

NOT_COUNTED = {
    "other_voice": "another voice",
    "other_language": "another language",
    "prompt": "the question",
    "lost_audio": "sound lost",
}
"""The ignored stretches that the transcript marks."""
