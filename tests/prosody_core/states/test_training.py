"""Stand-in cues with a known structure exercise each way of training."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from prosody_core.errors import IncompatibleFeaturesError, InputError
from prosody_core.ratings.clips import Clip
from prosody_core.ratings.rated import Rated
from prosody_core.states.classifier import Classifier, Cues
from prosody_core.states.consistency import speaker_cues
from prosody_core.states.examples import Example
from prosody_core.states.report import summarise
from prosody_core.states.training import train_classifier

NAMES = ("pitch_mean", "pitch_slope", "loudness_mean", "timing_seconds", "voice_jitter")


def stand_in(make, speakers=4, each=30):
    """`make(speaker, turn)` gives the targets, what is added to unit noise in the cues, and the clip's other fields."""
    random = np.random.default_rng(0)
    examples = []
    for speaker in range(speakers):
        for turn in range(each):
            targets, shifts, fields = make(speaker, turn)
            measures = {name: random.normal() + shifts.get(name, 0) for name in NAMES}
            cues = Cues(measures, frozenset(shifts.get("marks", ())), random.normal(size=6) + shifts.get("encoder", 0))
            rated = Rated(fields.pop("speaker", str(speaker)))
            clip = Clip(Path(f"{len(examples)}.wav"), rated, line=len(examples), labels=targets, **fields)
            examples.append(Example(clip, cues))
    return examples


def rising(speaker, turn):
    return {"question" if turn % 3 == 0 else "statement": 1}, {"pitch_slope": 8 * (turn % 3 == 0)}, {}


def train(examples, **options):
    return train_classifier(examples, **{"name": "test", "task": "question", "feature_sets": ["prosodic"]} | options)


def figure(classifier, *features, by_speaker=False, name="balanced_accuracy"):
    wanted = (list(features or ["prosodic"]), by_speaker)
    return next(
        r["figures"][name] for r in classifier.evaluation["results"] if (r["features"], r["by_speaker"]) == wanted
    )


@pytest.fixture(scope="module")
def questions():
    return train(stand_in(rising))


def test_the_report_has_the_baseline_and_the_confusion_matrix(questions):
    assert questions.evaluation["baseline"]["figures"] == pytest.approx({"balanced_accuracy": 0.5, "accuracy": 2 / 3})
    assert questions.evaluation["results"][0]["table"] == [[40, 0], [0, 80]]
    lines = [line.split() for line in summarise(questions).splitlines()]
    assert ["Majority", "baseline", "0.500", "0.667"] in lines
    assert ["statement", "0", "80"] in lines


def test_a_saved_classifier_predicts_new_clips_alike(questions):
    cues = [example.cues for example in stand_in(rising, speakers=5)[-3:]]
    predictions = Classifier.from_json(questions.to_json()).predict(cues)
    assert predictions == questions.predict(cues)
    assert [one["labels"] for one in predictions] == [["question"], ["statement"], ["statement"]]


def test_remembering_speakers_earns_nothing():
    def voice_gives_label(speaker, turn):
        return {"ab"[speaker % 2]: 1}, {"encoder": 10 * np.eye(6)[speaker]}, {}

    examples = stand_in(voice_gives_label, speakers=6, each=6)
    assert figure(train(examples, feature_sets=["encoder"]), "encoder") < 0.6
    unnamed = train(
        [replace(one, clip=replace(one.clip, rated=Rated(""))) for one in examples], feature_sets=["encoder"]
    )
    assert figure(unnamed, "encoder") > 0.9
    assert "NOT speaker-disjoint" in summarise(unnamed)


def test_normalising_removes_each_speakers_own_level():
    def make(speaker, turn):
        return {("low", "high")[turn % 2]: 1}, {"pitch_mean": 20 * speaker + 7 * (turn % 2)}, {}

    classifier = train(stand_in(make))
    assert figure(classifier) < 0.7
    assert figure(classifier, by_speaker=True) > 0.9
    stranger = [example.cues for example in stand_in(make, speakers=6)[-30:]]
    assert [one["labels"] for one in classifier.predict(stranger[:2], baseline=stranger)] == [["low"], ["high"]]
    with pytest.raises(InputError, match="needs 8 utterances"):
        classifier.predict(stranger, baseline=stranger[:3])


def test_feature_sets_are_tried_alone_and_together():
    def make(speaker, turn):
        act = ("inform", "ask", "thank", "command")[turn % 4]
        shifts = {"pitch_slope": 8 * (act == "ask"), "encoder": 4 * (act == "command")}
        return {act: 1}, shifts | {"marks": ["lexical:thanks"] * (act == "thank")}, {}

    sets = ["prosodic", "lexical", "encoder"]
    classifier = train(stand_in(make), feature_sets=sets)
    assert all(0.4 < figure(classifier, one) < 0.65 for one in sets)
    assert figure(classifier, *sets) > 0.95


def test_context_helps_where_the_previous_turn_can_be_heard():
    acts = np.random.default_rng(1).choice(["ask", "inform"], 400).tolist()
    acts = [one for act in acts for one in (["ask", "answer"] if act == "ask" else [act])]

    def make(speaker, turn):
        act = acts[speaker * 40 + turn]
        return {act: 1}, {"pitch_slope": 8 * (act == "ask")}, {"dialogue": str(speaker)}

    examples = stand_in(make, each=40)
    assert figure(train(examples, context_turns=0)) < 0.8
    classifier = train(examples)
    assert figure(classifier) > 0.95
    turns = [Cues(dict.fromkeys(NAMES, 0) | {"pitch_slope": slope}, frozenset(), np.empty(0)) for slope in (0, 8, 0, 0)]
    assert [one["labels"][0] for one in classifier.predict(turns)] == ["inform", "ask", "answer", "inform"]


def test_true_labels_are_never_the_context_at_test_time():
    def one_label_a_dialogue(speaker, turn):
        return {"ab"[turn // 5 % 2]: 1}, {}, {"dialogue": f"{speaker}-{turn // 5}"}

    assert figure(train(stand_in(one_label_a_dialogue, each=150))) < 0.7  # true labels would give 0.9


def test_a_role_is_a_cue():
    def make(speaker, turn):
        return {("instruct", "agree")[turn % 2]: 1}, {"marks": [f"context:role={turn % 2}"]}, {}

    assert figure(train(stand_in(make))) > 0.95


def test_several_labels_a_clip():
    def make(speaker, turn):
        labels = [["loud"], ["high"], ["loud", "high"], ["plain"]][turn % 4]
        return (
            dict.fromkeys(labels, 1),
            {"loudness_mean": 8 * ("loud" in labels), "pitch_mean": 8 * ("high" in labels)},
            {},
        )

    examples = stand_in(make)
    classifier = train(examples)
    assert figure(classifier) > 0.95
    assert classifier.predict([examples[2].cues])[0]["labels"] == ["high", "loud"]
    assert "rightly absent" in summarise(classifier)


def test_graded_ratings():
    def make(speaker, turn):
        return {"certainty": 1 + turn % 5}, {"timing_seconds": -4 * (turn % 5)}, {}

    examples = stand_in(make)
    classifier = train(examples, graded=True)
    assert figure(classifier, name="r") > 0.95
    assert classifier.evaluation["baseline"]["figures"] == {"r": None, "mean_absolute_error": pytest.approx(1.2)}
    assert classifier.predict([examples[3].cues]) == [
        {"labels": [], "scores": {"certainty": pytest.approx(4, abs=0.5)}}
    ]


@pytest.mark.parametrize("with_text", [True, False])
def test_each_speakers_consistent_cue_is_found(with_text):
    def make(speaker, turn):
        cue = ("pitch_slope", "loudness_mean", "nothing")[speaker]
        return {("sure", "unsure")[turn % 2]: 1}, {cue: 6 * (turn % 2)}, {"text": str(turn // 12) * with_text}

    found = speaker_cues(stand_in(make, speakers=3, each=48))
    assert [(one.cue, one.measure) for one in found] == [
        ("pitch", "pitch_slope"),
        ("loudness", "loudness_mean"),
        (None, None),
    ]
    assert found[0].trees == (4 if with_text else 6)


@pytest.mark.parametrize(
    ("task", "labels", "restricted"),
    [
        ("question", ("question", "statement"), False),
        ("dialogue_act", ("assess", "measure"), False),
        ("emotion", ("a", "b"), True),
        ("certainty", ("a", "b"), True),
        ("vibe", ("a", "b"), True),
        ("question", ("Angry", "other"), True),
        ("dialogue_act", ("very_uncertain", "other"), True),
    ],
)
def test_only_known_harmless_tasks_are_unrestricted(questions, task, labels, restricted):
    assert replace(questions, task=task, labels=labels).restricted is restricted


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: model.pop("alone"),
        lambda model: model.update(name="mood"),
        lambda model: model.update(labels=["one"]),
        lambda model: model["alone"].update(members=[]),
        lambda model: model["alone"].update(context_turns=10**9),
        lambda model: model["alone"]["layout"].update(encoder_width=10**12),
        lambda model: model["alone"]["layout"]["centre"].__setitem__(0, "O"),
    ],
)
def test_a_spoiled_file_is_refused(questions, spoil):
    model = json.loads(questions.to_json())
    spoil(model)
    with pytest.raises(InputError, match="classifier"):
        Classifier.from_json(json.dumps(model).encode())


def test_a_classifier_of_other_features_opens_but_does_not_predict(questions):
    old = Classifier.from_json(replace(questions, features_version=0).to_json())
    with pytest.raises(IncompatibleFeaturesError, match="train it again"):
        old.predict([])


def test_hopeless_data_is_refused():
    with pytest.raises(InputError, match="at least 10"):
        train(stand_in(rising, each=2))
    with pytest.raises(InputError, match="nothing to learn"):
        train(stand_in(lambda speaker, turn: ({"a": 1}, {}, {})))
