"""The analysis's refusals, which are written for the test-taker, and its flags, which are for a reviewer."""

from prosody_core.errors import Notice

SILENT = Notice("silent", "We heard nothing. Check that the microphone is on, then record again.")
NOT_SPEECH = Notice(
    "not_speech", "We heard sound but no speech. Find a quiet place, speak near the microphone and record again."
)
NO_ANSWER = Notice("no_answer", "We heard no answer after the question. Wait for it to end, then speak.")
LOOPED = Notice("looped", "The recording repeats one short sound. Record a full answer in your own words.")
NOT_ENGLISH = Notice("not_english", "This does not sound like English. Record your answer again, in English.")
UNINTELLIGIBLE = Notice(
    "unintelligible", "We could not make out any words. Speak clearly, near the microphone, and record again."
)
OFF_TASK = Notice(
    "off_task", "This is not the passage that was set. Record it again, saying the words as they are given."
)
WRONG_SAMPLE_RATE = Notice(
    "wrong_sample_rate",
    "The speech plays at the wrong speed. The sample rate in the file's header is probably wrong.",
)

CLIPPING = Notice("clipping", "The recording is so loud that it is distorted.")
HEAVY_NOISE = Notice("heavy_noise", "Background noise is almost as loud as the speech.")
REPEATED_PASSAGE = Notice("repeated_passage", "A passage occurs more than once. It was counted once.")
SECOND_VOICE = Notice(
    "second_voice", "More than one person speaks. Only the one taken to be the test-taker was scored."
)
BACKGROUND_TALK = Notice("background_talk", "Somebody talks in the background. That was treated as silence.")
TRANSCRIPT_MISMATCH = Notice(
    "transcript_mismatch", "The supplied transcript does not fit the recording, so the recognised words were used."
)
PARTIAL_TRANSCRIPT = Notice(
    "partial_transcript", "The supplied transcript fits only part of the recording. The rest has the recognised words."
)
DOUBTFUL_LANGUAGE = Notice("doubtful_language", "Some or all of the speech may not be English.")
UNCLEAR_SPEECH = Notice("unclear_speech", "Much of the speech could not be recognised as English words.")
INCOMPLETE = Notice("incomplete", "Much of the task was not done, so the answer earns less credit than its delivery.")
INCOMPLETE_BY_LOSS = Notice(
    "incomplete", "The file lost sound where the answer may have gone on, so its credit may be too low."
)
NOT_CONNECTED_SPEECH = Notice(
    "not_connected_speech", "The words seem to be a list, in no grammatical order, or invented, and not sentences."
)
