"""What is doubtful about an answer that can be scored."""

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.screening import notices
from prosody_core.analysis.screening.connected_speech import is_disconnected
from prosody_core.analysis.screening.refusals import foreignness
from prosody_core.analysis.screening.thresholds import THRESHOLDS
from prosody_core.analysis.spans import total_seconds
from prosody_core.analysis.types import Analysis, IgnoredKind
from prosody_core.audio.recording import has_lost_sound
from prosody_core.errors import Notice


def find_flags(analysis: Analysis, acoustics: Acoustics) -> tuple[Notice, ...]:
    confidence = analysis.confidence
    assert confidence is not None, "an analysis without words is always refused"

    def ignored(kind: IgnoredKind) -> float:
        return total_seconds(each for each in analysis.ignored if each.kind == kind)

    foreign = foreignness(confidence.english_log_odds, confidence.rival_language, confidence.fit)
    recited = total_seconds(analysis.copies) > max(
        THRESHOLDS.copied_seconds, THRESHOLDS.recited_share * analysis.speech_seconds
    )
    is_cut_short = _may_be_cut_short(analysis, acoustics)
    raised = {
        notices.CLIPPING: acoustics.clipped_share > THRESHOLDS.clipped_share,
        notices.HEAVY_NOISE: analysis.snr_db is not None and analysis.snr_db < THRESHOLDS.heavy_noise_snr_db,
        notices.REPEATED_PASSAGE: recited or total_seconds(acoustics.copies) > THRESHOLDS.copied_seconds,
        notices.SECOND_VOICE: ignored("other_voice") > 0,
        notices.BACKGROUND_TALK: ignored("background_talk") > THRESHOLDS.background_talk_seconds,
        notices.DOUBTFUL_LANGUAGE: ignored("other_language") > 0 or foreign > THRESHOLDS.perhaps_foreign,
        notices.UNCLEAR_SPEECH: confidence.unclear_share > THRESHOLDS.unclear_share,
        notices.INCOMPLETE: analysis.completeness < THRESHOLDS.complete_enough and not is_cut_short,
        notices.INCOMPLETE_BY_LOSS: is_cut_short,
        notices.NOT_CONNECTED_SPEECH: analysis.miscues is None and is_disconnected(analysis),
    }
    return tuple(flag for flag, is_raised in raised.items() if is_raised)


def _may_be_cut_short(analysis: Analysis, acoustics: Acoustics) -> bool:
    """Whether the answer might have been more complete, by however little, had its file lost no sound."""
    if analysis.completeness == 1 or not has_lost_sound(acoustics.flags):
        return False
    near_the_end = analysis.duration - THRESHOLDS.cut_off_seconds
    if analysis.miscues is not None:  # The words that a gap took are excused already.
        return any(miscue.kind != "insertion" and miscue.end > near_the_end for miscue in analysis.miscues)
    return analysis.words[-1].end > near_the_end or any(each.kind == "lost_audio" for each in analysis.ignored)
