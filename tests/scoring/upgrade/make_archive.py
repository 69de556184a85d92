"""Make `release.tar.xz`: what a user of the last release has on disk, written by that release's own code.

Run `python -m tests.scoring.upgrade.make_archive` in a clone. It needs espeak-ng, ffmpeg and PostgreSQL.

The archive holds, for `sqlite` and for `postgresql`, the data folder, a backup, and what the API answered. `files` has
a model, detectors and a classifier. The speech is synthetic, the ratings follow the speaking rate, and the keys and
passwords open nothing but this data.
"""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from benchmarks.servers import Postgres, kill_families
from benchmarks.service import Service, scratch_folder
from tests.scoring.upgrade.snapshot import ARCHIVE, PASSWORD, read_route
from tests.stack import eventually, receiver

RELEASE = "f85a6de"
VOICES = ("en-us", "en-gb", "en-us+f3", "en-gb+f4", "en-us+m3", "en-gb-x-rp")
TEXTS = (
    "I usually walk to work, because the bus is always late. It takes about twenty minutes.",
    "Have you ever been to the mountains in winter? Did you like the snow and the cold?",
    "My favourite meal is a simple one. We cook rice with vegetables, and eat it together.",
    "Could you tell me the way to the station? Is it very far from here on foot?",
)

PEOPLE_AND_REVIEWS = f"""
from django.contrib.auth.models import User
from scoring import history
from scoring.console import review
from scoring.models import Platform, Response

platform = Platform.objects.get(name="Acme")
User.objects.create_superuser("operator", password={PASSWORD!r})
admin, rater = (User.objects.create_user(name, password={PASSWORD!r}, is_staff=True) for name in ("admin", "rater"))
for user in (admin, rater):
    platform.memberships.create(user=user, role=user.username)
first, second, third = platform.responses.order_by("pk")[:3]
marks = dict(delivery=2, fluency=2, intonation=3, rhythm=None, note="Slow, but clear")
review.rate(first, rater, marks, sees_scores=False)
review.rate(second, admin, marks, sees_scores=True)
review.reveal(first, rater)
review.skip(third, rater)
history.override(second, dict(delivery=3), author="admin", reason="The microphone was too far away.")
silent = platform.responses.get(status="unscorable", test_taker__external_id="taker-2")
history.override(silent, dict(delivery=1), author="admin", reason="No answer.")
"""
EXPIRE_AUDIO = """
from scoring import erasure
from scoring.models import Platform

Platform.objects.filter(name="Other").update(audio_retention_days=0)
erasure.expire_audio()
"""


def speak(folder):
    """Each speaker is quicker than the one before. Returns the recordings by speaker and item."""
    recordings = {}
    for speaker, voice in enumerate(VOICES):
        for item, text in enumerate(TEXTS):
            rate, gap = 110 + 14 * speaker, 3 * (len(VOICES) - 1 - speaker)
            command = ["espeak-ng", "-v", voice, "-s", str(rate), "-g", str(gap), "--stdout", text]
            path = recordings[speaker, item] = folder / str(speaker) / f"{speaker}-{item}.opus"
            path.parent.mkdir(parents=True, exist_ok=True)
            encode = ["ffmpeg", "-v", "error", "-i", "-", "-b:a", "12k", path]
            subprocess.run(encode, input=subprocess.check_output(command), check=True)
    return recordings


def make_files(service, recordings, speech, files):
    files.mkdir(parents=True)
    for speaker in range(3):
        folder = str(speech / str(speaker))
        service.manage_or_fail("score", "--jobs=1", "--textgrid", folder, folder)
    service.manage_or_fail("fit_detectors", str(speech), "--jobs=1", f"--output={files / 'detectors.json'}")
    rows = [
        f"{path.relative_to(speech)},{speaker},{'question' if item % 2 else 'statement'}"
        for (speaker, item), path in recordings.items()
    ]
    (speech / "labels.csv").write_text("\n".join(["file,speaker,label", *rows]))
    options = ["--jobs=1", "--task=question", f"--output={files / 'asks.json'}"]
    service.manage_or_fail("train_classifier", str(speech), *options)


def post(client, path, **body):
    answer = client.request("POST", path, json=body)
    answer.raise_for_status()
    return answer.json()


def use(service, hook, recordings, files):
    """Use the service as two platforms would. Returns their clients."""
    acme, other = service.new_platform("Acme"), service.new_platform("Other")
    service.manage_or_fail("classifiers", "Acme", "install", str(files / "asks.json"))
    worker, scheduler = service.start("worker"), service.start("scheduler")
    service.serve("web")
    endpoint = post(acme, "webhooks/", url=hook.url, events=["response.unscorable", "response.reviewed"])

    ratings = ["response,rater,rating"]
    for (speaker, item), path in recordings.items():
        fields = {"test_taker": f"taker-{speaker}", "item": f"q{item + 1}", "sitting": "june" if speaker < 5 else ""}
        fields |= {"groups": json.dumps({"l1": "AB"[speaker % 2]}), "metadata": json.dumps({"seat": f"é{speaker}"})}
        if speaker == 4:
            fields |= {"transcript": TEXTS[item], "analyses": "mood,intonation,particles,asks"}
        response = acme.result(acme.submit(path.read_bytes(), **fields))
        assert response["status"] == "scored", response
        level = 1 + round(3 * speaker / (len(VOICES) - 1))
        ratings.append(f"{response['id']},examiner-1,{level}")
        if item == 0:
            marks = {"delivery": min(level + 1, 4), "fluency": level, "blind": True, "note": "Checked twice"}
            post(acme, f"responses/{response['id']}/ratings/", rater="examiner-2", scale=[1, 4], **marks)
    silence = subprocess.check_output(
        ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "anullsrc", "-t", "3", "-f", "opus", "-"]
    )
    for taker in ("taker-1", "taker-2"):
        acme.result(acme.submit(silence, test_taker=taker, sitting="june", item="q5"))
    acme.result(acme.submit(recordings[5, 0].read_bytes(), test_taker="taker-1", sitting="june", item="q1"))  # a retake
    post(acme, "sittings/finalise/", test_taker="taker-1", sitting="june")  # on the default model's scale

    (service.folder / "ratings.csv").write_text("\n".join(ratings))
    service.manage_or_fail("import_ratings", "Acme", str(service.folder / "ratings.csv"), "--scale=1-4")
    service.manage_or_fail("train", "--platform=Acme", f"--output={files / 'own-1.json'}")
    service.manage_or_fail("models", "Acme", "activate", "own-1")
    service.manage_or_fail("rescore")
    post(acme, "sittings/finalise/", test_taker="taker-0", sitting="june")  # overridden afterwards
    service.manage_or_fail("shell", "-c", PEOPLE_AND_REVIEWS)

    other.result(other.submit(recordings[3, 0].read_bytes(), test_taker="Zoë/1"))
    service.manage_or_fail("shell", "-c", EXPIRE_AUDIO)
    log = f"webhooks/{endpoint['id']}/deliveries/"
    eventually(lambda: [delivery["state"] for delivery in acme.every(log)] == ["delivered"] * 4)
    kill_families(worker, scheduler)
    return {"Acme": acme, "Other": other}


def routes(client):
    yield from ("exports/responses.csv", "exports/responses.jsonl", "responses/", "test-takers/", "webhooks/")
    for response in client.every("responses/"):
        parts = ["", "scores/", "ratings/", "textgrid/", *(["audio/"] if response["has_audio"] else [])]
        yield from (f"responses/{response['id']}/{part}" for part in parts)
    yield from (f"test-takers/{taker['id']}/" for taker in client.every("test-takers/"))
    yield from (f"webhooks/{endpoint['id']}/deliveries/" for endpoint in client.every("webhooks/"))


def make_installation(service, recordings, files, target):
    with service, receiver() as hook:
        clients = use(service, hook, recordings, files)
        revoked = service.manage_or_fail("keys", "Acme", "add").split()[-1]
        service.manage_or_fail("keys", "Acme", "revoke", revoked)
        platforms = {
            name: {"key": client.key, "answers": {route: read_route(client, route) for route in routes(client)}}
            for name, client in clients.items()
        }
        queued = service.new_platform("Waiting")
        waiting = {"key": queued.key, "id": queued.submit(recordings[4, 2].read_bytes())}
    service.manage_or_fail("backup", str(target / "backup"))
    shutil.copytree(service.data, target / "data", ignore=shutil.ignore_patterns("broker", "secret_key"))
    record = {"platforms": platforms, "revoked_key": revoked, "waiting": waiting}
    (target / "record.json").write_text(json.dumps(record))


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    with scratch_folder() as folder, Postgres(folder / "postgres") as postgres:
        source, speech, contents = folder / "source", folder / "speech", folder / "contents"
        source.mkdir()
        subprocess.run(
            ["tar", "-x"], input=subprocess.check_output(["git", "archive", RELEASE]), cwd=source, check=True
        )

        def new_service(**settings):
            service = Service(folder, WORKERS=1, WEBHOOK_ALLOWED_NETWORKS="127.0.0.1", **settings)
            service.manage = [sys.executable, str(source / "manage.py")]
            service.environment["PYTHONPATH"] = str(source)
            return service

        recordings, files = speak(speech), contents / "files"
        make_files(new_service(), recordings, speech, files)
        for kind, settings in {"sqlite": {}, "postgresql": {"DATABASE_URL": postgres.new_database()}}.items():
            make_installation(new_service(**settings), recordings, files, contents / kind)
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for path in sorted(contents.iterdir()):
                archive.add(path, Path(path.name), filter=anonymous)


if __name__ == "__main__":
    main()
