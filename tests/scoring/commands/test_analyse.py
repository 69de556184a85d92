"""`analyse` and `train_classifier`, run as a user runs them, on made sounds through the real pipeline."""

import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call

from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE, Recording
from prosody_core.errors import InputError
from prosody_core.pipeline import analyse
from prosody_core.states.classifier import Classifier
from prosody_core.states.describe import analyse_file, describe_states
from tests.prosody_core.states.builders import PARTICLE_SHAPES, hum, melody


def prosodist(*arguments):
    done = subprocess.run([sys.executable, "-m", "scoring", *map(str, arguments)], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done


def save(path, samples):
    parselmouth.Sound(samples, SAMPLE_RATE).save(str(path), "WAV")
    return path


def hums(shapes, key_hz):
    """Each fills 1.5 s."""
    return np.concatenate([hum(melody(PARTICLE_SHAPES[shape], 0.5, key_hz), 0.5) for shape in shapes])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    rows = ["file,speaker,start,end,label"]
    for key_hz in (110, 160, 230):
        save(folder / f"{key_hz}.wav", hums(["rise", "fall"] * 4, key_hz))
        labels = ["Asking", "telling"] * 4
        rows += [f"{key_hz}.wav,{key_hz},{1.5 * turn},{1.5 * turn + 1.5},{label}" for turn, label in enumerate(labels)]
    (folder / "labels.csv").write_text("\n".join([*rows, "110.wav,110,0,0.2,asking", "110.wav,110,500,1000,asking"]))
    return folder, prosodist("train_classifier", folder, "--output", folder / "Tunes.json", "--json", "--jobs", 1)


def test_training_on_time_spans(trained):
    folder, done = trained
    report = json.loads(done.stdout)
    assert (report["clips"], report["held_out"], report["labels"]) == (24, "speaker", ["asking", "telling"])
    assert report["results"][0]["table"] == [[12, 0], [0, 12]]
    assert "line 26: no speech" in done.stderr
    assert "line 27: it ends after the recording's 12.0 s" in done.stderr
    assert "--overwrite" in prosodist("train_classifier", folder, "--output", folder / "Tunes.json").stderr


def test_a_classifier_labels_a_new_voice_in_a_table_for_pandas(trained, tmp_path):
    folder, _ = trained
    new = save(tmp_path / "new.wav", hums(["fall", "rise"] * 4, 135))
    done = prosodist("analyse", new, "--csv", "--classifier", folder / "Tunes.json", "--baseline", new)
    table = pd.read_csv(io.StringIO(done.stdout))
    assert table["tunes:labels"].tolist() == ["telling", "asking"] * 4
    assert table["particles"].tolist() == ["fall", "rise"] * 4
    assert table["pitch_slope"].tolist() == pytest.approx([-12, 14] * 4, abs=1.5)


def test_a_classifier_of_no_stated_task_is_off_unless_allowed(trained, sample_path):
    classifier = Classifier.from_json((trained[0] / "Tunes.json").read_bytes())
    arguments = (analyse(sample_path), ["tunes"], [classifier])
    with pytest.raises(InputError, match="switched off"):
        describe_states(*arguments)
    first = describe_states(*arguments, allow_restricted=True)["utterances"][0]
    assert list(first) == ["start", "end", "text", "predictions"]


def test_json_lines_come_in_order_past_a_bad_file(tmp_path, sample_path):
    shutil.copy(sample_path, tmp_path / "b.ogg")
    (tmp_path / "a.wav").write_text("not sound")
    save(tmp_path / "c.wav", np.zeros(SAMPLE_RATE))
    done = prosodist("analyse", "--json", "--jobs", 1, tmp_path)
    bad, good, silent = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, bad["error"]["code"], silent["utterances"]) == (1, "unsupported_format", [])
    assert [one["mood"] for one in good["utterances"]] == ["declarative"] * 4
    for utterance in good["utterances"]:
        assert utterance["intonation"]["error_semitones"] < 2
        assert all(utterance["start"] <= one["time"] <= utterance["end"] for one in utterance["intonation"]["targets"])


@pytest.mark.parametrize(("last_hz", "mood"), [(140, "declarative"), (330, "interrogative")])
def test_the_tune_alone_makes_a_question(tmp_path, sample_path, sample_measurement, last_hz, mood):
    words = sample_measurement.analysis.words
    first = next(index for index, word in enumerate(words) if word.text == "quiet") - 2
    start, end = words[first].start, words[first + 5].end
    sound = parselmouth.Sound(decode(sample_path).samples, SAMPLE_RATE).extract_part(start, end)
    tier = call("Create PitchTier", "tune", 0, sound.duration)
    for time, hz in ((0, 200), (sound.duration - 0.4, 190), (sound.duration - 0.05, last_hz)):
        call(tier, "Add point", time, hz)
    manipulation = call(sound, "To Manipulation", 0.01, 75, 600)
    call([manipulation, tier], "Replace pitch tier")
    path = save(tmp_path / "retuned.wav", np.pad(call(manipulation, "Get resynthesis (overlap-add)").values[0], 4000))
    [utterance] = analyse_file(path, ["mood"], transcript="It is quiet in the morning.")["utterances"]
    assert (utterance["text"], utterance["mood"]) == ("it is quiet in the morning.", mood)


def test_the_readable_form(tmp_path):
    done = prosodist("analyse", save(tmp_path / "hm.wav", hums(["rise"], 150)))
    assert "particle question; tones" in done.stdout
    assert ": rise" in done.stdout


def test_an_unknown_analysis_is_refused():
    with pytest.raises(InputError, match="no analysis called 'emotion'"):
        describe_states(analyse(Recording(np.zeros(1600, np.float32))), ["emotion"])
