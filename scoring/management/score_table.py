"""Results as lines for people to read."""

from collections.abc import Iterator
from typing import Any

from prosody_core.model.scores import SUBSCORES

_HEADINGS = ("Delivery", "90% interval", "Level", *map(str.capitalize, SUBSCORES), "Complete", "Credit", "Seconds")
_MISCUES = {
    "omission": 'left out "{expected}"',
    "insertion": 'added "{said}"',
    "substitution": 'said "{said}" for "{expected}"',
}
_REASONS_SHOWN = 2
_SMALLEST_POINTS = 0.05


def heading() -> str:
    return "  ".join((*_HEADINGS, "File"))


def row(result: dict[str, Any]) -> Iterator[str]:
    """The file comes last, so that a long name cannot push the numbers out of line."""
    name = _printable(result["file"])
    if result["status"] != "scored":
        yield f"{result['status']:<{len('  '.join(_HEADINGS))}}  {name}"
        yield f"    {_printable(result['reason']['message'])}"
        return
    delivery, *subscores = (_number(result["scores"][score]) for score in ("delivery", *SUBSCORES))
    interval = " to ".join(map(_number, result["interval"]))
    worth = f"{result['completeness']:.0%}", _number(result["credit"])
    cells = (delivery, interval, f"{result['level']:g}", *subscores, *worth, _number(result["duration"]))
    yield "  ".join((*(cell.rjust(len(title)) for cell, title in zip(cells, _HEADINGS, strict=True)), name))
    yield from (f"    Note: {flag['message']}" for flag in result["flags"])


def details(result: dict[str, Any]) -> Iterator[str]:
    """What was heard, misread and ignored, what moved each subscore, and the feedback."""
    if result["transcript"]:
        yield f"\nWords: {_printable(result['transcript'])}"
    for miscue in result["miscues"] or ():
        yield f"Miscue at {miscue['start']:.1f} s: {_printable(_MISCUES[miscue['kind']].format_map(miscue))}"
    for stretch in result["ignored"] or ():
        yield f"Ignored from {stretch['start']:.1f} to {stretch['end']:.1f} s: {stretch['kind'].replace('_', ' ')}"
    if result["status"] != "scored":
        return
    yield ""
    for score in SUBSCORES:
        terms = result["explanations"].get(score, ())
        for verb, sign in (("raised", 1), ("lowered", -1)):
            if moved := [term for term in terms if sign * term["points"] >= _SMALLEST_POINTS][:_REASONS_SHOWN]:
                reasons = "; ".join(f"{term['label'].lower()} ({term['points']:+.1f})" for term in moved)
                yield f"{score.capitalize()} {verb} by {reasons}"
    if strength := result["summary"]["strength"]:
        yield f"\nStrength: {strength}"
    yield from (f"To practise: {point}" for point in result["summary"]["practise"])
    if result["feedback"]:
        yield ""
        yield from (f"- {remark['message']}" for remark in result["feedback"])


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


def _printable(text: str) -> str:
    """A file's name may hold terminal escapes, or bytes that are not text."""
    return "".join(character if character.isprintable() else " " for character in text)
