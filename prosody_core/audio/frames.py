"""Frame headers of MP3 and raw AAC, the two formats with no container."""

from collections.abc import Callable

FrameSize = Callable[[bytes, int], int]
"""The size in bytes of the frame at an offset; 0 if none starts there."""

_MPEG1_KILOBITS = {
    "layer 3": (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    "layer 2": (0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0),
}
_MPEG2_KILOBITS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
_SAMPLE_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_CONVINCING_RUN = 4
_ID3V1_BYTES = 128


def mp3_frame_size(data: bytes, at: int) -> int:
    header = int.from_bytes(data[at : at + 4])
    version, layer, bit_rate, rate = header >> 19 & 3, 4 - (header >> 17 & 3), header >> 12 & 15, header >> 10 & 3
    if header >> 21 != 0x7FF or version not in _SAMPLE_RATES or layer not in (2, 3) or rate == 3:
        return 0
    kilobits = (_MPEG1_KILOBITS[f"layer {layer}"] if version == 3 else _MPEG2_KILOBITS)[bit_rate]
    samples = 576 if layer == 3 and version != 3 else 1152
    return kilobits and samples * 125 * kilobits // _SAMPLE_RATES[version][rate] + (header >> 9 & 1)


def aac_frame_size(data: bytes, at: int) -> int:
    header = int.from_bytes(data[at : at + 6])
    size = header >> 5 & 0x1FFF
    return size if header >> 32 & 0xFFF6 == 0xFFF0 and size > 7 else 0


def tag_size(data: bytes, at: int) -> int:
    """The size of the ID3 tag at an offset; 0 if there is none."""
    header = data[at : at + 10]
    if header.startswith(b"TAG"):
        return _ID3V1_BYTES
    if len(header) < 10 or header[:3] != b"ID3" or header[3] not in (2, 3, 4) or max(header[6:]) > 127:
        return 0
    footer = 10 if header[5] & 0x10 else 0
    return 10 + footer + sum(byte << shift for byte, shift in zip(header[6:], (21, 14, 7, 0), strict=True))


def starts_run(data: bytes, at: int, frame_size: FrameSize) -> bool:
    """Whether several frames follow one another from here. One alone is often chance."""
    for _ in range(_CONVINCING_RUN):
        if not (size := frame_size(data, at)):
            return False
        at += size
    return True
