import pytest

from prosody_core.errors import InputError
from prosody_core.model.scores import DEFAULT_SCALE, Scale
from prosody_core.ratings.folders import read_corpus
from prosody_core.ratings.rated import Rated, RatingScale


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "audio").mkdir()
    for name in "abc":
        (tmp_path / "audio" / f"{name}.wav").touch()

    def write(**tables):
        for name, text in tables.items():
            (tmp_path / f"{name}.csv").write_text(text)
        return tmp_path

    return write


LABELS = """file,split,speaker,age,gender,text,fluency,prosodic
audio/a.wav,train,01,6,m,HELLO,9,8
audio\\b.wav,Test.,02,18,f,,5,6
audio/c.wav,test,02,18,f,,,
"""


def test_labels_with_each_raters_ratings_beside_them(folder):
    path = folder(labels=LABELS, ratings="file,rater,prosodic\naudio/b.wav,Al,4\naudio/b.wav,Bo,7\naudio/a.wav,Al,1\n")
    (clip,) = read_corpus(path, split="test").clips
    assert clip.path == path / "audio" / "b.wav"
    assert clip.rated == Rated(
        "02", {"delivery": {"al": 4, "bo": 7}}, {"age": "18", "gender": "f"}, {"delivery": 6, "fluency": 5}
    )
    assert clip.rated.reference("delivery") == 6


def test_a_speaker_typed_in_several_ways_is_one_speaker(folder):
    path = folder(labels="file,speaker,rating\naudio/a.wav,Ann Lee,5\naudio/b.wav,ann  lee.,6\naudio/c.wav,ANN LEE,7\n")
    assert {clip.rated.speaker for clip in read_corpus(path).clips} == {"ann lee"}


def test_the_usual_split_is_taken_only_if_there_is_one(folder):
    path = folder(labels=LABELS)
    assert [clip.text for clip in read_corpus(path, usual_split="train").clips] == ["HELLO"]
    assert len(read_corpus(path, usual_split="train", split="all").clips) == 2
    assert len(read_corpus(path, usual_split="dev").clips) == 2


@pytest.mark.parametrize(
    "table",
    [
        "Path;Candidate;Examiner;Band\naudio/a.wav;x;Rater 1;6,5\naudio/a.wav;x;Rater 2;7,5\n",
        "file,speaker,score 1,score 2\naudio/a.wav,x,6.5,7.5\n",
        "file,speaker,Examiner 1,Band 1,Examiner 2,Band 2\naudio/a.wav,x,Rater 2,7.5,Rater 1,6.5\n",
        "file,speaker,rater,Band 1\naudio/a.wav,x,Rater 1,6.5\naudio/a.wav,x,rater  2,7.5\n",
        "file,speaker,Rater1,Rater2\naudio/a.wav,x,6.5,7.5\n",
    ],
)
def test_raters_in_rows_or_in_columns(folder, table):
    (clip,) = read_corpus(folder(marks=table)).clips
    assert clip.rated == Rated("x", {"delivery": {"rater 1": 6.5, "rater 2": 7.5}})
    assert clip.rated.reference("delivery") == 7


def test_unusual_columns_can_be_named(folder):
    path = folder(labels="file,score,CEFR Level,School\naudio/a.wav,99,2,North\n")
    (clip,) = read_corpus(path, delivery="cefr level", groups=["School"]).clips
    assert (clip.rated.resolved, clip.rated.groups) == ({"delivery": 2}, {"school": "North"})


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("file,score\naudio/z.wav,1\n", {}, "line 2: there is no file 'audio/z.wav'"),
        ("file,score\naudio/a.wav,5\n", {"scale": RatingScale(1, 4)}, "line 2: score is 5, outside the scale of 1 to"),
        ("file,score\naudio/a.wav,1\naudio/a.wav,2\n", {}, "line 3: this file already has another delivery rating"),
        ("file,rater,score\naudio/a.wav,Al,1\naudio/a.wav,AL,2\n", {}, "line 3: AL has already given"),
        ("file,speaker,score\naudio/a.wav,x,1\naudio/a.wav,y,1\n", {}, "line 3: an earlier row gives"),
        ("file,speaker,score\naudio/a.wav,,1\n", {}, "line 2: speaker is empty"),
        ("file,mark\naudio/a.wav,1\n", {}, "holds no ratings"),
        ("file,score,band\naudio/a.wav,1,2\n", {}, "has both score and band"),
        ("file,score\naudio/a.wav,B2\n", {}, "choose the scale cefr"),
        ("file,score\naudio/a.wav,B2+\n", {"scale": RatingScale.parse("cefr")}, "give one of A1, A2"),
        (LABELS, {"split": "dev"}, "its splits are: test, train"),
        (LABELS, {"groups": ["l1"]}, "no column called l1"),
    ],
)
def test_refusals(folder, table, options, message):
    with pytest.raises(InputError, match=message):
        read_corpus(folder(labels=table), **options)


def test_scales():
    assert RatingScale.parse("1-4").to_model_scale() == Scale(1, 4, (1.5, 2.5, 3.5), (1, 2, 3, 4))
    assert RatingScale.parse("0-9:0.5") == RatingScale.parse("IELTS") == RatingScale.spanning([0.5, 9])
    assert [RatingScale.parse("ielts").to_model_scale().level(score) for score in (6.24, 6.25, 9)] == [6, 6.5, 9]
    assert RatingScale.parse("0-100").to_model_scale().cuts == (20, 40, 60, 80)
    assert RatingScale.parse("0-10").to_model_scale() == DEFAULT_SCALE
    for text in ("4-1", "1-4:0", "1-4:2", "one to four"):
        with pytest.raises(InputError):
            RatingScale.parse(text)


def test_cefr_levels_are_read_by_name_and_name_a_models_levels(folder):
    scale = RatingScale.parse("CEFR")
    (clip,) = read_corpus(folder(labels="file,CEFR level,Pronunciation\naudio/a.wav,b2,C1\n"), scale=scale).clips
    assert clip.rated.resolved == {"delivery": 4, "pronunciation": 5}
    assert scale.to_model_scale().names == ("A1", "A2", "B1", "B2", "C1", "C2")
    assert RatingScale.of(scale.to_model_scale()) == scale


@pytest.mark.parametrize(("heading", "pronunciation"), [("prosodic", 7), ("rating", None)])
def test_accuracy_is_pronunciation_only_in_speechoceans_layout(folder, heading, pronunciation):
    (clip,) = read_corpus(folder(labels=f"file,{heading},accuracy\naudio/a.wav,5,7\n")).clips
    assert clip.rated.reference("pronunciation") == pronunciation
