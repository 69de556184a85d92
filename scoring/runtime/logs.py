"""Logs as JSON lines that hold no keys, transcripts or test-taker ids."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}
# These describe the machine. Any other exception's message might quote the data that it choked on.
_SAFE_ERRORS = {"OSError", "OperationalError", "InterfaceError", "RedisError", "ImproperlyConfigured", "DisallowedHost"}


def describe_exception(error: BaseException) -> str:
    """Its type and stack, and those of its causes."""
    is_safe = any(kind.__name__ in _SAFE_ERRORS for kind in type(error).__mro__)
    stack = "".join(traceback.format_tb(error.__traceback__)) + getattr(error, "worker_stack", "")
    text = stack + type(error).__name__ + (f": {error}" if is_safe else "")
    return f"{describe_exception(error.__cause__)}\nwhich caused\n{text}" if error.__cause__ else text


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        is_ours = record.name.startswith(("scoring", "api"))
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage() if is_ours else _library_message(record),
        }
        if current := request_id.get():
            line["request_id"] = current
        if is_ours:
            line |= {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        if record.exc_info and record.exc_info[1]:
            line["exception"] = describe_exception(record.exc_info[1])
        return json.dumps(line, default=str)


def _library_message(record: logging.LogRecord) -> str:
    """Django, gunicorn and Celery quote paths, request lines and exceptions when they report an error."""
    if record.name == "django.security.csrf" and isinstance(record.args, tuple):
        return f"Forbidden: {record.args[0]}"  # the reason, which is often a proxy's missing header
    if hasattr(record, "request"):
        return "A request failed"
    if record.name.startswith("gunicorn") and "request" in str(record.msg).lower():
        return "A request could not be read or answered"
    if record.name == "celery.app.trace":
        return f"Task {getattr(record, 'data', {}).get('name')} failed"
    return record.getMessage()
