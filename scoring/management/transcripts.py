"""The options that tell a command what was said."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from prosody_core.errors import InputError

_TEXT_SUFFIXES = (".txt", ".lab", ".TXT", ".LAB")
_LARGEST_TRANSCRIPT_BYTES = 200_000  # Fifteen minutes of speech are about 15,000 letters.


def add_transcript_arguments(parser: CommandParser) -> None:
    said = parser.add_mutually_exclusive_group()
    said.add_argument("--transcript", metavar="TEXT", help="what is said in every file, or a text file holding it")
    said.add_argument("--transcripts", action="store_true", help="use the .txt or .lab file beside each recording")


def transcripts_for(paths: Sequence[Path], options: dict[str, Any]) -> list[str | None]:
    """One for each recording; None where its words are to be recognised."""
    if options["transcripts"]:
        return list(map(_transcript_beside, paths))
    return [given_text(options["transcript"]) if options["transcript"] else None] * len(paths)


def given_text(value: str) -> str:
    """An option's value, or the contents of the text file that it names."""
    names_file = value.endswith(_TEXT_SUFFIXES) or os.path.isfile(value)  # noqa: PTH113 - a long text is no error here
    return _read_transcript(Path(value)) if names_file else value


def _transcript_beside(recording: Path) -> str | None:
    beside = (recording.with_suffix(suffix) for suffix in _TEXT_SUFFIXES)
    return next((_read_transcript(path) for path in beside if path.is_file()), None)


def _read_transcript(path: Path) -> str:
    from prosody_core.text.encoding import decode_text  # Its library would slow the start of every command.

    if path.stat().st_size > _LARGEST_TRANSCRIPT_BYTES:
        raise InputError(f"{path} is too large to be the transcript of one recording.")
    return decode_text(path.read_bytes(), str(path))[0]
