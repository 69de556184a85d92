import pytest

from prosody_core.errors import InputError
from prosody_core.ratings.labels import read_labelled


@pytest.fixture
def read(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.wav").touch()

    def run(text, **options):
        (tmp_path / "labels.csv").write_text(text)
        return read_labelled(tmp_path / "labels.csv", **options)

    return run


def test_a_table_as_a_spreadsheet_saves_it(read, tmp_path):
    text = "Study\n\nPath;Speaker ID;Start;End;Label\na.wav;Ann;0,5;1,25;Happy | SAD\n;;;;\nb.wav;ann.;;;sad\nb.wav;;;;"
    (first, second), unlabelled = read(text)
    assert (first.path, first.span, first.labels) == (tmp_path / "a.wav", (0.5, 1.25), {"happy": 1, "sad": 1})
    assert (second.speaker, second.span, second.line, unlabelled) == (first.speaker, None, 6, 1)


@pytest.mark.parametrize("column", ["Candidate", "test_taker", "speaker"])
def test_the_speaker_column_has_the_names_that_train_knows(read, column):
    [clip], _ = read(f"recording,{column},label\na.wav,7,sad\n")
    assert clip.speaker == "7"


def test_ratings(read):
    [clip], _ = read("file,Anger,Joy\na.wav,1,3.5\n", ratings=["Anger", "joy"])
    assert clip.labels == {"anger": 1, "joy": 3.5}


def test_the_turns_of_one_recording_go_by_the_clock(read):
    clips, _ = read("file,dialogue,start,end,label\na.wav,1,5,6,late\nb.wav,2,0,1,other\na.wav,1,1,2,early\n")
    assert [next(iter(clip.labels)) for clip in clips] == ["early", "late", "other"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\nc.wav,x\n", "line 2: there is no file"),
        ("file,label,speaker\na.wav,x,ann\nb.wav,y,\n", "line 3: speaker is empty"),
        ("file,label,start,end\na.wav,x,2,1\n", "line 2: start and end"),
        ("file,label,start\na.wav,x,2\n", "line 2: start and end"),
        ("file,emotion\na.wav,x\n", "a column called label"),
        ("file,label\n" + "".join(f"a.wav,{number}\n" for number in range(51)), "use --ratings"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
