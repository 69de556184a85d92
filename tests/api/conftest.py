from io import BytesIO

import pytest

from tests.factories import wav_bytes


@pytest.fixture
def upload(api):
    def post(audio=None, *, headers=None, client=api, **fields):
        data = {"audio": BytesIO(wav_bytes() if audio is None else audio), "test_taker": "ana"} | fields
        return client.post("/api/v1/responses/", data, headers=headers)

    return post
