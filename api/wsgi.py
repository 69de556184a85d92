"""The WSGI application."""

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scoring.settings")
_django = get_wsgi_application()

from api.parsers import MAX_UPLOAD_BYTES  # noqa: E402

for _module in ("api.urls", "scoring.runtime.celery", "prosody_core.result"):  # now, so that no request waits for them
    import_module(_module)


def application(environ: dict[str, Any], start_response: Callable) -> Iterable[bytes]:
    if "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
        # Django reads no body without a length. The server ends the stream, so a limit will do for one.
        is_upload = environ.get("CONTENT_TYPE", "").startswith("multipart/")
        environ["CONTENT_LENGTH"] = str(MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
    return _django(environ, start_response)
