"""The WSGI application."""

import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scoring.settings")
application = get_wsgi_application()

for _module in ("api.urls", "scoring.runtime.celery"):  # Imported now, so that no request waits for them.
    import_module(_module)
