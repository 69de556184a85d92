"""Every limit that decides a refusal or a flag."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScreeningThresholds:
    """Unless a field says otherwise, it was set on the training speakers, to refuse or flag under 1% of them."""

    silent_below_db: float = 26
    """On Praat's scale, where this is 68 dB under full scale."""
    least_sharpness: float = 0.25
    least_speech_probability: float = 0.5
    """The speaker network's mean probability that anybody, near or far, is speaking during the words."""
    longest_loop_seconds: float = 1.25

    plainly_foreign: float = 4.8
    perhaps_foreign: float = 4.2
    plainly_english: float = 3.0
    """On the scale of `foreignness`. Set on half of the German and Spanish speakers too."""
    foreign_allowance: float = 1.5
    foreign_allowance_seconds: float = 2.5
    """Added to `plainly_foreign` for a sentence of up to this length, and less as the speech goes on."""
    most_foreign_ratio: float = 5
    """The most time in another language for each second of English."""
    failing_fit: float = -1.2
    failing_unknown_share: float = 0.25
    failing_token_log_probability: float = -0.6
    """Past any of these three, the words have failed as English."""

    garbled_unclear_share: float = 0.8
    garbled_log_probability: float = -3.8
    """The tokens' log probability plus the phones' fit."""
    garbled_sharpness: float = 0.45
    garbled_seconds: float = 6

    least_share_on_task: float = 0.3
    """A reading is off task if both its share of the passage and the passage's share of it are under this."""
    least_share_of_transcript: float = 0.4
    share_in_whole_transcript: float = 0.7
    share_in_exact_transcript: float = 0.9
    """A transcript is returned as it was sent if all of it was said, and it covers this much of the speech."""

    clipped_share: float = 0.005
    heavy_noise_snr_db: float = 16
    copied_seconds: float = 1.5
    recited_share: float = 0.25
    """Repeated wording is flagged only past this share of the speech, as people do reuse their own phrases."""
    unclear_share: float = 0.25
    background_talk_seconds: float = 1.5
    complete_enough: float = 0.8
    cut_off_seconds: float = 3
    """Somebody who spoke this near the end of a file that broke off may have been about to go on."""


THRESHOLDS = ScreeningThresholds()
