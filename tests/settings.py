"""The real settings, kept away from the developer's own data.

PROSODIST_TEST_DATABASE_URL and PROSODIST_TEST_BROKER_URL move the suite to PostgreSQL and Redis.
"""

import atexit
import os
import shutil
import tempfile
from urllib.parse import urlsplit

for name in list(os.environ):
    if name.startswith("PROSODIST_") and not name.startswith(("PROSODIST_TEST_", "PROSODIST_SPEECH_MODEL_DIR")):
        del os.environ[name]
folder = os.environ["PROSODIST_DATA_DIR"] = tempfile.mkdtemp(prefix="prosodist-test-")
atexit.register(shutil.rmtree, folder, ignore_errors=True)
for name in ("DATABASE_URL", "BROKER_URL"):
    os.environ[f"PROSODIST_{name}"] = os.environ.get(f"PROSODIST_TEST_{name}", "")
if os.environ["PROSODIST_BROKER_URL"]:
    # Tests that run at once must not take each other's messages, so each process has the next Redis database.
    url = urlsplit(os.environ["PROSODIST_BROKER_URL"])
    number = int(url.path.strip("/") or 0) + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    os.environ["PROSODIST_BROKER_URL"] = url._replace(path=f"/{number}").geturl()
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")  # The arrays are small, and the other cores have tests of their own.

from scoring.settings import *  # noqa: E402, F403
from scoring.settings import DATABASES  # noqa: E402

DATABASES["default"]["CONN_MAX_AGE"] = 0
if not os.environ["PROSODIST_DATABASE_URL"]:
    DATABASES["default"]["TEST"] = {"NAME": f"{folder}/test.sqlite3"}  # a file, so that threads can share it
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
