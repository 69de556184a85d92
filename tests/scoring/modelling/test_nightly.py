from dataclasses import replace

from prosody_core.model.model import default_model
from tests.stack import Stack, eventually, receiver

AS_BEAT_DOES = "from scoring.runtime.celery import app; app.send_task(app.conf.beat_schedule['rescore']['task'])"


def test_the_real_scheduler_rescores_and_the_platform_hears_of_it(tmp_path, sample_path):
    model = default_model()
    harsh = replace(model, name="harsh", delivery=replace(model.delivery, typical=model.delivery.typical - 3))
    (tmp_path / "harsh.json").write_bytes(harsh.to_json())
    with Stack(tmp_path, WEBHOOK_ALLOWED_NETWORKS="127.0.0.1") as stack, receiver() as hook:
        stack.serve()
        client = stack.client()
        client.post(f"{stack.url}/api/v1/webhooks/", json={"url": hook.url}).raise_for_status()
        upload = {"files": {"audio": sample_path.read_bytes()}, "data": {"test_taker": "ana"}}
        client.post(f"{stack.url}/api/v1/responses/", **upload).raise_for_status()
        (scored,) = eventually(hook.events)

        stack.run("models", "Acme", "add", tmp_path / "harsh.json").check_returncode()
        stack.run("models", "Acme", "activate", "harsh").check_returncode()
        stack.run("shell", "--command", AS_BEAT_DOES).check_returncode()
        (rescored,) = eventually(lambda: hook.events()[1:])

    assert (rescored["type"], rescored["data"]["model"]) == ("response.rescored", "harsh")
    assert rescored["data"]["scores"]["delivery"] < scored["data"]["scores"]["delivery"] - 1
