"""Numbers, money, times and units, written out as they are usually said."""

import re

_LONGEST_CARDINAL = 15
_DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_CURRENCIES = {
    "$": ("dollar", "dollars"),
    "£": ("pound", "pounds"),
    "€": ("euro", "euros"),
    "¥": ("yen", "yen"),
    "₹": ("rupee", "rupees"),
}
_UNITS = {
    "km": "kilometer", "cm": "centimeter", "mm": "millimeter", "kg": "kilogram", "ml": "milliliter", "lb": "pound",
    "lbs": "pound", "ft": "foot", "hr": "hour", "hrs": "hour", "min": "minute", "mins": "minute", "°": "degree",
}  # fmt: skip
_MULTIPLES = {"k": "thousand", "m": "million", "bn": "billion"}
_FRACTIONS = {"1/2": "a half", "1/3": "a third", "2/3": "two thirds", "1/4": "a quarter", "3/4": "three quarters"}
_SIGN = f"[{''.join(_CURRENCIES)}]"


def write_out_numbers(text: str) -> str:
    """The same text with no digits left in it."""
    if not re.search(r"\d", text):
        return text
    for pattern, say in _READINGS:
        text = re.sub(pattern, say, text, flags=re.IGNORECASE)
    return text


def _words(number: int, form: str = "cardinal") -> str:
    from num2words import num2words  # Loads some sixty languages, and most answers hold no digit.

    return str(num2words(number, to=form)).replace(",", "").replace("-", " ")


def _one_by_one(digits: str) -> str:
    return " ".join(_DIGITS[int(digit)] for digit in digits)


def _cardinal(written: str) -> str:
    whole, _, decimals = written.replace(",", "").partition(".")
    is_code = len(whole) > (_LONGEST_CARDINAL if "," in written else 6) and whole[1:].strip("0")
    if is_code or len(whole) > _LONGEST_CARDINAL or (whole.startswith("0") and len(whole) > 1):
        said = _one_by_one(whole)
    else:
        said = _words(int(whole))
    return f"{said} point {_one_by_one(decimals)}" if decimals else said


def _year_or_cardinal(written: str) -> str:
    is_year = len(written) == 4 and written.isdigit() and 1100 <= int(written) < 2100
    return _words(int(written), "year") if is_year else _cardinal(written)


def _money(match: re.Match[str]) -> str:
    amount, multiple = match["amount"], (match.groupdict().get("multiple") or "").lower()
    one, many = _CURRENCIES[match["sign"]]
    if multiple:
        return f" {_cardinal(amount)} {_MULTIPLES.get(multiple, multiple)} {many}"
    whole, _, cents = amount.partition(".")
    if len(cents) != 2:
        whole, cents = amount, "00"
    if whole == "0" and int(cents):
        return f" {_words(int(cents))} {'pence' if one == 'pound' else 'cents'}"
    return f" {_cardinal(whole)} {one if whole == '1' else many} {_words(int(cents)) if int(cents) else ''}".rstrip()


def _time(match: re.Match[str]) -> str:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), match.groupdict().get("half")
    minutes = f"{'oh ' * (minute < 10)}{_words(minute)}" if minute else ("" if half else "o'clock")
    return f" {_words(hour)} {minutes} {f'{half}.m.' if half else ''}".rstrip()


def _decade(match: re.Match[str]) -> str:
    said = _year_or_cardinal(match[1])
    return f" {said[:-1]}ies" if said.endswith("y") else f" {said}s"


def _measure(match: re.Match[str]) -> str:
    unit = _UNITS[match[2].lower()]
    return f" {_cardinal(match[1])} {unit if match[1] == '1' else f'{unit}s'.replace('foots', 'feet')} "


_START = r"(?<!\d)(?<!\d[,.])"  # Also keeps the search linear in a long run of digits.
_READINGS = (
    (r"(?<=\d) (?=[123][/\u2044][234](?![\d/]))", " and "),
    (r"(?<=\d)\u2044(?=\d)", "/"),
    (r"(?<![\w.,-])[-\u2212](?=\d)", " minus "),
    (r"(?<![\d-])(?:\d{2,4}-){1,3}\d{3}-\d{3,4}\b", lambda match: f" {_one_by_one(match[0].replace('-', ''))}"),
    (r"#(?=\d)|\bno\. ?(?=\d)", " number "),
    (rf"(?P<sign>{_SIGN}) ?(?P<amount>{_NUMBER})(?: ?(?P<multiple>k|m|bn|thousand|[mb]illion|trillion)\b)?", _money),
    (rf"{_START}(?P<amount>{_NUMBER}) ?(?P<sign>{_SIGN})", _money),
    (r"\b(?P<hour>[01]?\d)(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])(?:\.m\b\.?|m\b)", _time),
    (r"\b(?P<hour>[012]?\d):(?P<minute>[0-5]\d)\b", _time),
    (r"(?<![\d/-])\b(\d{1,4}) ?[-\u2013] ?(?=\d{1,4}\b(?![/-]))", r"\1 to "),
    (rf"(?<![\d/])(?:{'|'.join(_FRACTIONS)})(?![\d/])", lambda match: f" {_FRACTIONS[match[0]]} "),
    (
        rf"{_START}(\d{{1,9}}(?:,\d{{3}})?)(?:st|nd|rd|th)\b",
        lambda match: f" {_words(int(match[1].replace(',', '')), 'ordinal')}",
    ),
    (r"'?\b(\d{1,3}0)'?s\b", _decade),
    (rf"{_START}({_NUMBER}) ?({'|'.join(_UNITS)})(?:(?<=°)|\b)", _measure),
    (rf"{_START}({_NUMBER})k\b", lambda match: f" {_cardinal(match[1])} thousand"),
    (_NUMBER, lambda match: f" {_year_or_cardinal(match[0])} "),
)
