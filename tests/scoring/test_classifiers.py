import io

import pytest
from django.core.management import CommandError, call_command

from tests.prosody_core.states.test_training import rising, stand_in, train


def classifiers(*arguments):
    output = io.StringIO()
    call_command("classifiers", "Acme", *arguments, stdout=output)
    return output.getvalue()


@pytest.fixture
def install(platform, tmp_path):
    def run(name, task):
        (tmp_path / "model.json").write_bytes(train(stand_in(rising), name=name, task=task).to_json())
        return classifiers("install", str(tmp_path / "model.json"))

    return run


@pytest.fixture
def ask(api, sample_path):
    def post(name):
        fields = {"audio": io.BytesIO(sample_path.read_bytes()), "test_taker": "ana", "analyses": name}
        return api.post("/api/v1/responses/", fields)

    return post


def test_an_installed_classifier_runs_until_it_is_removed(api, install, ask, drain):
    assert install("asks", "question") == "asks\n"
    url = ask("asks")["Location"]
    drain()
    assert set(api.get(url).json()["analyses"]["utterances"][0]["predictions"]["asks"]["scores"]) == {
        "question",
        "statement",
    }
    classifiers("remove", "asks")
    assert ask("asks").status_code == 400


def test_an_emotion_classifier_runs_only_while_the_operator_allows_it(api, install, ask, drain):
    assert "off" in install("feels", "emotion")
    assert ask("feels").status_code == 400
    classifiers("allow-sensitive")
    allowed = ask("feels")["Location"]
    drain()
    overtaken = ask("feels")["Location"]
    classifiers("forbid-sensitive")
    drain()
    assert "feels" in api.get(allowed).json()["analyses"]["utterances"][0]["predictions"]
    assert (api.get(overtaken).json()["status"], api.get(overtaken).json()["analyses"]) == ("scored", None)


def test_a_file_that_is_no_classifier_is_refused(platform, sample_path):
    with pytest.raises(CommandError):
        classifiers("install", str(sample_path))
