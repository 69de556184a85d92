"""Decoded frames of any rate and layout become one channel at the analysis rate."""

from fractions import Fraction

import av
import numpy as np

from prosody_core.audio.parts import damaged
from prosody_core.audio.recording import SAMPLE_RATE

_BLOCK_VALUES = 2**20  # The most that is held at the file's own rate.
_DEAD_CHANNEL_POWER = 0.05
_INVERTED_CORRELATION = -0.1
_NEAR_CEILING = 0.97  # Mu-law's largest value is 0.98 of full scale.
_CODEC_OVERSHOOT = 1.5  # Lossy codecs ring above full scale where the sound was clipped.
_LARGEST_SAMPLE = 2.0**32  # Some programs store integer values in a float file.
_MOST_INVALID_SHARE = 0.001


class Mixdown:
    """Takes frames one by one, in bounded memory. Their format may change along the way."""

    def __init__(self) -> None:
        self._form: tuple[str, str, int] | None = None
        self._output = bytearray()  # Grows in place, where joining blocks would hold the sound twice.
        self._count = self._invalid = self._clipped = 0
        self._peak = self._ceiling = 0.0

    @property
    def clipped_share(self) -> float:
        return self._clipped / max(self._count, 1)

    def add(self, frame: av.AudioFrame) -> None:
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if form != self._form:
            self._flush()
            self._form, self._channels = form, frame.layout.nb_channels
            self._time_base = Fraction(1, frame.sample_rate)
            self._waiting = av.AudioFifo()
            self._to_float = av.AudioResampler("flt")
            self._to_rate = av.AudioResampler(rate=SAMPLE_RATE)
        frame.pts, frame.time_base = None, self._time_base  # Joined files may count time differently.
        self._waiting.write(frame)
        if self._waiting.samples * self._channels >= _BLOCK_VALUES:
            self._mix_waiting()

    def finish(self) -> np.ndarray:
        self._flush()
        if self._invalid > _MOST_INVALID_SHARE * self._count:
            raise damaged("many of its samples are not numbers")
        samples = np.frombuffer(self._output, np.float32)
        samples /= max(samples.max(initial=1), -samples.min(initial=-1))
        return samples

    def _flush(self) -> None:
        if self._form is not None:
            self._mix_waiting()
            self._resample(None)

    def _mix_waiting(self) -> None:
        if (waiting := self._waiting.read()) is None:
            return
        waiting.pts = None
        for frame in self._to_float.resample(waiting):
            channels: np.ndarray = np.ascontiguousarray(frame.to_ndarray().reshape(-1, self._channels).T)
            magnitudes = np.abs(channels)
            invalid = ~(magnitudes <= _LARGEST_SAMPLE)
            if invalid.any():
                channels, magnitudes = np.where(invalid, 0, channels), np.where(invalid, 0, magnitudes)
                self._invalid += int(invalid.any(axis=0).sum())
            self._count_clipping(magnitudes)
            mono = av.AudioFrame.from_ndarray(_to_mono(channels)[np.newaxis], format="flt", layout="mono")
            mono.sample_rate = frame.sample_rate
            self._resample(mono)

    def _resample(self, mono: av.AudioFrame | None) -> None:
        for frame in self._to_rate.resample(mono):
            self._output += frame.to_ndarray().tobytes()

    def _count_clipping(self, magnitudes: np.ndarray) -> None:
        """The ceiling is the file's own peak, as sound that was clipped and then turned down is still clipped."""
        self._peak = max(self._peak, float(magnitudes.max()))
        ceiling = self._peak if self._peak > _CODEC_OVERSHOOT else min(self._peak, 1.0)
        if ceiling * _NEAR_CEILING > self._ceiling:
            self._ceiling, self._clipped = ceiling, 0
        self._clipped += max(int(np.count_nonzero(channel > ceiling * _NEAR_CEILING)) for channel in magnitudes)
        self._count += magnitudes.shape[1]


def _to_mono(channels: np.ndarray) -> np.ndarray:
    """The mean of the live channels, turned to one polarity so that they cannot cancel."""
    if len(channels) == 1:
        return channels[0]
    centred = channels - channels.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T
    power = covariance.diagonal()
    live = power >= _DEAD_CHANNEL_POWER * power.max()
    first = live.argmax()
    inverted = covariance[first] < _INVERTED_CORRELATION * np.sqrt(power[first]) * np.sqrt(power)
    return (np.where(inverted, -1, 1) * live / live.sum()).astype(np.float32) @ channels
