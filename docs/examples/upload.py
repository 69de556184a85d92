"""Upload answer.opus and wait for its result. Set URL and KEY first. The idempotency key makes retries safe."""

import os
from pathlib import Path
from uuid import uuid4

import requests
from requests.adapters import HTTPAdapter, Retry

URL = os.environ["URL"]
session = requests.Session()
session.headers["Authorization"] = f"Bearer {os.environ['KEY']}"
retry = Retry(total=5, backoff_factor=1, status_forcelist=[429, 502, 503, 504], allowed_methods=None)
session.mount(URL, HTTPAdapter(max_retries=retry))

answer = session.post(
    f"{URL}/api/v1/responses/",
    headers={"Idempotency-Key": str(uuid4())},
    files={"audio": Path("answer.opus").read_bytes()},
    data={"test_taker": "ben", "sitting": "june", "item": "q1"},
    timeout=60,
)
answer.raise_for_status()
result = answer.json()

while result["status"] in ("queued", "processing"):
    answer = session.get(f"{URL}/api/v1/responses/{result['id']}/", headers={"Prefer": "wait=30"}, timeout=60)
    answer.raise_for_status()
    result = answer.json()

print(result["scores"] or result["reason"]["message"])
