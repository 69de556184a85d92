"""What the report says of each score, in words that a learner can read."""

from dataclasses import dataclass

from prosody_core.model.scores import Scale
from prosody_core.ratings.rated import CEFR, POINT_NAMES

# The shares of a scale at which the middle and the high descriptors start.
_STARTS = (0.55, 0.8)
"""On the default scale, raters give 5 or 6 to unsteady speech and 7 or 8 to nearly smooth speech."""
_CEFR_STARTS = (0.3, 0.7)
"""Where B1 and C1 start."""


@dataclass(frozen=True)
class Skill:
    meaning: str
    low: str
    middle: str
    high: str

    def descriptor(self, standing: float, scale: Scale) -> str:
        """`standing` is the subscore as a share of its scale."""
        middle, high = _CEFR_STARTS if scale.names == POINT_NAMES[CEFR] else _STARTS
        return self.high if standing >= high else self.middle if standing >= middle else self.low


SKILLS = {
    "fluency": Skill(
        "Keeping going smoothly",
        low="Your speech is often broken up or slow.",
        middle="You keep going, with some hesitation.",
        high="You speak smoothly and at a good pace.",
    ),
    "intonation": Skill(
        "The tune of your voice",
        low="Your voice does not yet show which words matter.",
        middle="Your voice often moves on the words that matter.",
        high="Your voice rises and falls naturally.",
    ),
    "rhythm": Skill(
        "Long and short syllables",
        low="Stressed and weak syllables are hard to tell apart.",
        middle="Your stressed syllables often stand out.",
        high="You lengthen and shorten syllables naturally.",
    ),
    "pronunciation": Skill(
        "How clear your sounds are",
        low="Many words are hard to recognise.",
        middle="Most of your words are clear.",
        high="Your words are clear and easy to recognise.",
    ),
}

RECORDING_NOTES = {
    "very_short": "This answer is very short, so its scores are less certain.",
    "clipping": "The recording is too loud and distorted, so its scores are less certain.",
    "heavy_noise": "There is loud noise in the recording, so its scores are less certain.",
    "missing_audio": "A little of the recording was lost.",
    "unfinished_file": "The end of the recording may be missing.",
    "not_connected_speech": "This answer does not seem to be in sentences, so its scores may be too high.",
}
"""The only flags that a learner is shown. The others are for reviewers, and some would show how to avoid a check."""

NOT_COUNTED = {
    "other_voice": "another voice",
    "other_language": "another language",
    "prompt": "the question",
    "lost_audio": "sound lost",
}
"""The ignored stretches that the transcript marks."""
