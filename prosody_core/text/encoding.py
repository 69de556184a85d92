"""Users' files as text."""

from bs4 import UnicodeDammit

from prosody_core.errors import InputError

WINDOWS = "Windows-1252"
_ENCODINGS = {"utf-8": "UTF-8", "utf-16le": "UTF-16", "utf-16be": "UTF-16", "windows-1252": WINDOWS}


def decode_text(data: bytes, name: str) -> tuple[str, str]:
    """The text and its encoding: that of a byte-order mark, else UTF-8 if it is valid, else Windows-1252."""
    if not data:
        return "", "UTF-8"
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", _ENCODINGS.get(decoded.original_encoding or "")
    if encoding is None or decoded.contains_replacement_characters or "\0" in text:
        raise InputError(
            f'{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 (in Excel, "CSV UTF-8").'
        )
    return text, encoding
