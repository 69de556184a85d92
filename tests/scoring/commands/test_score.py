"""`score` and `fit_detectors`, run as a user runs them."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest

from prosody_core.analysis.textgrid import to_textgrid
from prosody_core.fitting.tobi import read_annotation
from prosody_core.model.model import default_model
from prosody_core.pipeline import score
from prosody_core.task import Task
from scoring.management.commands.score import Command, _plan
from scoring.management.score_table import details

PROSODIST = [sys.executable, "-m", "scoring"]


@pytest.fixture
def run(tmp_path):
    def run(*arguments):
        environment = os.environ | {"PROSODIST_DATA_DIR": str(tmp_path / "data")}
        done = subprocess.run([*PROSODIST, *map(str, arguments)], capture_output=True, text=True, env=environment)
        assert "Traceback" not in done.stderr
        assert not (tmp_path / "data").exists()
        return done

    return run


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def copies(source, folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / name)
    return folder


def test_json_lines_come_in_order_past_bad_files(run, tmp_path, sample_path, sample_measurement):
    folder = copies(sample_path, tmp_path / "in", "a.wav")
    (folder / "b.ogg").write_bytes(sample_path.read_bytes()[:900])
    done = run("score", "--json", "--jobs", 2, tmp_path / "missing.wav", folder)

    missing, good, cut = lines(done)
    assert good == {"file": str(folder / "a.wav"), **json.loads(json.dumps(score(sample_measurement).to_dict()))}
    assert (missing["status"], missing["reason"]["code"], missing["scores"]) == ("failed", "unreadable_file", None)
    assert (cut["status"], cut["reason"]["code"]) == ("unscorable", "damaged_audio")
    assert missing.keys() == good.keys() == cut.keys()
    assert done.returncode == 1


def test_a_file_that_hangs_is_given_up(run, tmp_path):
    os.mkfifo(tmp_path / "never written")
    (tmp_path / "empty.wav").touch()
    done = run("score", "--json", "--jobs", 1, "--timeout", 3, tmp_path / "never written", tmp_path / "empty.wav")
    assert [result["reason"]["code"] for result in lines(done)] == ["timed_out", "empty_file"]


def test_the_table(run, tmp_path, sample_path, sample_measurement):
    (tmp_path / "[red]\x1b.wav").write_text("not audio")
    done = run("score", "--jobs", 1, sample_path, tmp_path)
    heading, scored, *_, refused, why, _, summary = done.stdout.splitlines()
    assert heading.startswith("Delivery")
    assert float(scored.split()[0]) == pytest.approx(score(sample_measurement).scores["delivery"], abs=0.051)
    assert scored.index(str(sample_path)) == heading.index("File") == refused.index(str(tmp_path))
    assert refused.endswith("[red] .wav")
    assert "not audio" in why
    assert (summary, done.returncode) == ("1 scored, 1 unscorable", 0)


def test_one_file_is_explained_and_the_progress_bar_stays_out_of_a_pipe(sample_path):
    screen, terminal = pty.openpty()
    with subprocess.Popen([*PROSODIST, "score", sample_path], stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
            while chunk := reader.read(4096):
                shown += chunk
        output = process.stdout.read().decode()
    assert b"Scoring" in shown
    assert "Scoring" not in output
    assert "words: i think the best place" in output.lower()
    assert " raised by " in output


def test_transcripts_model_and_textgrids(run, tmp_path, sample_path):
    said = sample_path.with_suffix(".txt").read_text().replace("two hours", "2 hours")
    folder = copies(sample_path, tmp_path / "in", "x/a.ogg", "y/a.ogg", "y/a.opus")
    (folder / "x/a.txt").write_text(said, encoding="utf-16")
    (tmp_path / "model.json").write_bytes(replace(default_model(), name="ours").to_json())
    arguments = ("score", "--json", folder, "--textgrid", tmp_path / "out")

    results = lines(run(*arguments, "--transcripts", "--model", tmp_path / "model.json"))
    assert [result["model"] for result in results] == ["ours"] * 3
    assert results[0]["transcript"] == said.strip()
    grids = sorted(str(path.relative_to(tmp_path / "out")) for path in tmp_path.rglob("*.TextGrid"))
    assert grids == ["x/a.TextGrid", "y/a.ogg.TextGrid", "y/a.opus.TextGrid"]
    assert read_annotation(tmp_path / "out/x/a.TextGrid").transcript.endswith("another two hours.")
    assert "--overwrite" in run(*arguments).stderr


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--model", "notes.json", "model"),
        ("--model", "missing.json", "No such file"),
        ("--detectors", "notes.json", "not a detectors file"),
        ("--transcript", "missing.txt", "No such file"),
    ],
)
def test_a_wrong_option_stops_before_any_result(run, tmp_path, sample_path, option, value, cause):
    (tmp_path / "notes.json").write_text("{}")
    done = run("score", sample_path, option, tmp_path / value)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_a_folder_with_no_recordings(run, tmp_path):
    assert "no audio or video files" in run("score", tmp_path).stderr


def test_ctrl_c_ends_every_process_quietly(tmp_path):
    (tmp_path / "empty.wav").touch()
    os.mkfifo(tmp_path / "never written")
    command = [*PROSODIST, "score", "--json", "--jobs", "1", tmp_path / "empty.wav", tmp_path / "never written"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as process:
        assert b"empty_file" in process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130


def test_detectors_are_fitted_on_corrected_textgrids_and_then_used(run, tmp_path, sample_path, sample_measurement):
    analysis = sample_measurement.analysis
    rising = tuple(replace(syllable, tone=syllable.tone and "H-H%") for syllable in analysis.syllables)
    folder = copies(sample_path, tmp_path / "tobi", "ann/1.opus", "bob/1.OPUS")
    for name in ("ann/1.TextGrid", "bob/1.textgrid", "bob/2.TextGrid"):
        (folder / name).write_text(to_textgrid(replace(analysis, syllables=rising)))

    done = run("fit_detectors", folder, "--output", tmp_path / "detectors.json", "--jobs", 1)
    assert "2.TextGrid: There is no recording" in done.stderr
    assert "2 recordings" in done.stdout
    assert "H-H%" in done.stdout

    said = sample_path.with_suffix(".txt")
    (result,) = lines(
        run("score", "--json", "--detectors", tmp_path / "detectors.json", "--transcript", said, sample_path)
    )
    assert {syllable["tone"] for syllable in result["syllables"]} == {None, "H-H%"}


def test_the_task_is_read_from_options_or_files_and_checked_first(run, tmp_path, sample_path):
    (tmp_path / "passage.txt").write_text("Caf\u00e9 au lait.", encoding="utf-16")
    task = ["--prompt=Why?", f"--passage={tmp_path / 'passage.txt'}", "--expected-seconds=45", "--answer-starts-at=2.5"]
    options = Command().create_parser("prosodist", "score").parse_args([str(sample_path), *task])
    assert [job.task for job in _plan(vars(options))] == [Task("Why?", "Caf\u00e9 au lait.", 45, 2.5)]
    refused = run("score", "--expected-seconds=45000", sample_path)
    assert (refused.returncode, refused.stdout, "at most 900" in refused.stderr) == (1, "", True)
    (tmp_path / "passage.txt").write_text("\n")
    assert "The passage holds no text" in run("score", *task, sample_path).stderr


def test_the_table_lists_miscues_and_what_was_ignored():
    miscues = [
        {"kind": "substitution", "expected": "elephants", "said": "balloons", "start": 3.1},
        {"kind": "omission", "expected": "can", "said": None, "start": 4.0},
    ]
    ignored = [{"kind": "other_voice", "start": 0.0, "end": 2.2}]
    assert list(details({"status": "unscorable", "transcript": "", "miscues": miscues, "ignored": ignored})) == [
        'Miscue at 3.1 s: said "balloons" for "elephants"',
        'Miscue at 4.0 s: left out "can"',
        "Ignored from 0.0 to 2.2 s: other voice",
    ]
