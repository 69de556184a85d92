"""Field types that refuse what a database or a URL could not hold."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

MAX_JSON_BYTES = 8192
MAX_JSON_DEPTH = 8
MAX_GROUPS = 20


class Strict(serializers.Serializer):
    """An unknown field is an error: a misspelt `sitting` or filter would otherwise give a wrong answer quietly."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            message = f"Unknown field. The fields are: {', '.join(self.fields)}."
            raise serializers.ValidationError({ascii(name)[1:-1][:50]: [message] for name in unknown[:10]})
        return super().to_internal_value(data)


class Name(serializers.RegexField):
    """One of the platform's own names for something, kept exactly as sent."""

    default_error_messages = {"invalid": "Send UTF-8 text with no control characters."}

    def __init__(self, *, max_length: int = 255, **options: Any) -> None:
        # Bytes that are not UTF-8 arrive as U+FFFD, and two different names could then become one.
        super().__init__(r"^[^\x00-\x1f\x7f\ufffd]*\Z", max_length=max_length, trim_whitespace=False, **options)


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if isinstance(data, bool | str) or not math.isfinite(number):
            self.fail("invalid")
        return number


@extend_schema_field({"type": "string", "contentMediaType": "application/json"})
class JsonObject(serializers.Field):
    """A JSON object in a form field."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if isinstance(data, str) and len(data.encode()) > MAX_JSON_BYTES:
            raise serializers.ValidationError(f"Must be at most {MAX_JSON_BYTES} bytes.")
        try:
            value = json.loads(data or "{}")
            _check_storable(value, MAX_JSON_DEPTH)
        except TypeError, ValueError, RecursionError:
            value = None
        if not isinstance(value, dict):
            raise serializers.ValidationError(
                f'Must be a JSON object, such as {{"name": "value"}}, at most {MAX_JSON_DEPTH} levels deep.'
            )
        return value


def _check_storable(value: Any, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth == 0:
            raise ValueError
        for inner in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_storable(inner, depth - 1)
    elif (isinstance(value, str) and b"\0" in value.encode()) or (
        isinstance(value, float) and not math.isfinite(value)
    ):
        raise ValueError


class Groups(JsonObject):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        groups = {name: value for name, value in super().to_internal_value(data).items() if value not in (None, "")}
        if len(groups) > MAX_GROUPS or any(isinstance(value, dict | list) for value in groups.values()):
            raise serializers.ValidationError(f'Give at most {MAX_GROUPS} plain values, such as {{"l1": "Mandarin"}}.')
        return {name: value if isinstance(value, str) else json.dumps(value) for name, value in groups.items()}


class Moment(serializers.DateTimeField):
    def to_internal_value(self, value: Any) -> Any:
        # In a query string, the plus of an offset that was not encoded arrives as a space.
        return super().to_internal_value(re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)", r"\1+", value))
