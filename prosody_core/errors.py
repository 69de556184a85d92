"""The library's exceptions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """A stable code for programs, with a sentence for people."""

    code: str
    message: str


class ProsodyError(Exception):
    """Base of every error that the library raises on purpose."""


class UnscorableError(ProsodyError):
    """The recording, not the software, is why there is no score."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.reason = Notice(code, message)

    def __str__(self) -> str:
        return self.reason.message


class InputError(ProsodyError):
    """A table, TextGrid, model file or option is wrong; the message says how to fix it."""


class IncompatibleFeaturesError(ProsodyError):
    """The features come from another version of the analysis than the model was fitted on."""
