"""`serve`, as real processes."""

import json
import os
import re
import signal
import subprocess

import requests

from tests.stack import Stack, eventually, receiver


def running(process):
    """The commands of the live processes that `process` started, itself included, by process id."""
    table = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,pgid=,stat=,args="], text=True)
    rows = [line.split(maxsplit=3) for line in table.splitlines()]
    return {int(row[0]): row[3] for row in rows if int(row[1]) == process.pid and not row[2].startswith("Z")}


def test_the_first_start_prints_what_works_and_ctrl_c_stops_everything(tmp_path, program):
    program("curl")
    with Stack(tmp_path) as stack:
        process = stack.serve()
        curl = re.search(r"^ *(curl .*)$", stack.output(), re.MULTILINE)[1]
        assert json.loads(subprocess.check_output(curl, shell=True))["status"] == "scored"
        assert re.search(r"Platform +default", stack.output())

        console, url = requests.Session(), f"{stack.url}/admin/login/"
        form = {"username": "admin", "password": re.search(r"Password +(\S+)", stack.output())[1]}
        form["csrfmiddlewaretoken"] = console.get(url).cookies["csrftoken"]
        assert "Log out" in console.post(url, form).text
        assert "prosodist_http_requests_total{" in requests.get(f"{stack.url}/metrics").text
        assert "--port" in stack.run("serve", f"--port={stack.port}").stderr

        console.close()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0
        eventually(lambda: not running(process))
        assert "Traceback" not in stack.output()
        assert {path.name for path in tmp_path.iterdir()} == {"data", "log.txt"}, "nothing in the working folder"


def test_work_survives_sigkill_of_everything_and_of_the_scheduler(tmp_path, sample_path):
    with receiver() as hook, Stack(tmp_path, JOB_LEASE_SECONDS=3, WEBHOOK_ALLOWED_NETWORKS="127.0.0.1") as stack:
        client, url = stack.client(), f"{stack.url}/api/v1/responses/"
        stack.serve()
        client.post(f"{stack.url}/api/v1/webhooks/", json={"url": hook.url})
        upload = {"files": {"audio": sample_path.read_bytes()}, "data": {"test_taker": "zelda-z"}}
        ids = {client.post(url, **upload).json()["id"] for _ in range(3)}
        eventually(lambda: len(client.get(f"{url}?status=queued").json()["results"]) < 3)
        stack.kill()

        client.close()
        process = stack.serve()
        os.kill(
            eventually(lambda: [pid for pid, line in running(process).items() if "scheduler" in line])[0],
            signal.SIGKILL,
        )
        eventually(lambda: {event["data"]["id"] for event in hook.events()} == ids)
        assert [len(client.get(f"{url}{id}/scores/").json()["results"]) for id in ids] == [1, 1, 1]
        assert stack.output().count("Password") == 1
        assert not re.search(f"zelda-z|{client.key}", stack.output())
