"""One sound, saved the many ways that browsers, phones and editors save it."""

import io

import av
import numpy as np


class Pipe(io.BytesIO):
    """An output that cannot be rewound, so no length can be written into the header afterwards."""

    def seekable(self):
        return False


def _add_pictures(file):
    return file.add_stream("mpeg4", rate=2, width=32, height=32)


def save(
    samples, container, codec, rate=48_000, *, gains=(1,), streamed=False, video=None, start=0, tags=(), **options
):
    """`samples` are mono at 16 kHz. `gains` has one entry for each channel; `video` is its track's place."""
    output = Pipe() if streamed else io.BytesIO()
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(gains)]
    with av.open(output, "w", format=container, options=options) as file:
        pictures = _add_pictures(file) if video == "first" else None
        sound = file.add_stream(codec, rate=rate, layout=layout)
        file.metadata.update(tags)
        sound.metadata.update(tags)
        pictures = _add_pictures(file) if video == "last" else pictures
        for number in range(len(samples) // 8000 + 3 if video else 0):
            picture = av.VideoFrame.from_ndarray(np.full((32, 32, 3), number % 255, np.uint8))
            file.mux(pictures.encode(picture))
        for at in range(0, len(samples), 1600):
            interleaved = np.outer(samples[at : at + 1600], gains).astype(np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(interleaved, format="flt", layout=layout)
            frame.sample_rate, frame.pts = 16_000, at + start * 16_000
            file.mux(sound.encode(frame))
        for stream in file.streams:
            file.mux(stream.encode(None))
    return output.getvalue()


def retimed(data, new_time, container="webm"):
    """The packets of an Opus file as a browser would stream them, each at `new_time(seconds)`. None loses it."""
    output = Pipe()
    with av.open(io.BytesIO(data)) as source, av.open(output, "w", format=container) as file:
        sound = file.add_stream_from_template(source.streams.audio[0])
        for number, packet in enumerate(packet for packet in source.demux() if packet.size):
            if (seconds := new_time(number / 50)) is not None:
                packet.pts = packet.dts = round(seconds / packet.time_base)
                packet.stream = sound
                file.mux(packet)
    return output.getvalue()


FRAGMENTED = {"movflags": "empty_moov+default_base_moof", "frag_duration": "1000000", "streamed": True}
FORMATS = {
    "wav-16k": lambda samples: save(samples, "wav", "pcm_s16le", 16_000),
    "wav-8k-8bit": lambda samples: save(samples, "wav", "pcm_u8", 8_000),
    "wav-8k-mulaw": lambda samples: save(samples, "wav", "pcm_mulaw", 8_000),
    "wav-44k-24bit": lambda samples: save(samples, "wav", "pcm_s24le", 44_100, gains=(1, 1)),
    "wav-96k-float": lambda samples: save(samples, "wav", "pcm_f32le", 96_000),
    "wav-streamed": lambda samples: save(samples, "wav", "pcm_s16le", 22_050, streamed=True),
    "wav-rf64": lambda samples: save(samples, "wav", "pcm_s16le", 16_000, rf64="always"),
    "wav-left-silent": lambda samples: save(samples, "wav", "pcm_s16le", 16_000, gains=(0, 1)),
    "wav-inverted": lambda samples: save(samples, "wav", "pcm_s16le", 16_000, gains=(1, -1)),
    "wav-centre-of-six": lambda samples: save(samples, "wav", "pcm_s16le", 16_000, gains=(0, 0, 1, 0, 0, 0)),
    "aiff": lambda samples: save(samples, "aiff", "pcm_s16be", 16_000),
    "caf": lambda samples: save(samples, "caf", "pcm_s16le", 16_000),
    "flac": lambda samples: save(samples, "flac", "flac", 16_000),
    "flac-streamed": lambda samples: save(samples, "flac", "flac", 16_000, streamed=True),
    "mp3": lambda samples: save(samples, "mp3", "libmp3lame", 44_100),
    "mp3-streamed": lambda samples: save(samples, "mp3", "libmp3lame", 22_050, streamed=True),
    "mp3-inverted": lambda samples: save(samples, "mp3", "libmp3lame", 32_000, gains=(-1, 1)),
    "aac": lambda samples: save(samples, "adts", "aac", 24_000),
    "ogg": lambda samples: save(samples, "ogg", "libopus"),
    "webm": lambda samples: save(samples, "webm", "libopus"),
    "webm-browser": lambda samples: save(samples, "webm", "libopus", streamed=True, live="1"),
    "m4a": lambda samples: save(samples, "mp4", "aac", 24_000),
    "mp4-safari": lambda samples: save(samples, "mp4", "aac", 44_100, **FRAGMENTED),
    "mp4-video": lambda samples: save(samples, "mp4", "aac", 24_000, video="first"),
    "mkv-video": lambda samples: save(samples, "matroska", "libopus", video="last"),
    "avi-video": lambda samples: save(samples, "avi", "libmp3lame", 44_100, video="first"),
}
