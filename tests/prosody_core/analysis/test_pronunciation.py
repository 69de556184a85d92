from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

from prosody_core.analysis.answer import measure_answer
from prosody_core.analysis.assembly import analyse_acoustics
from prosody_core.analysis.pronunciation.assessment import assess_pronunciation
from prosody_core.analysis.pronunciation.inputs import describe_phones
from prosody_core.analysis.pronunciation.network import WEIGHTS_FILE, Ensemble, shipped_ensemble
from prosody_core.analysis.pronunciation.variants import accepted_phones, accepted_stresses
from prosody_core.analysis.types import UNCLEAR, Analysis
from prosody_core.audio.recording import Recording
from prosody_core.network import Weights
from prosody_core.text.dictionary import look_up
from prosody_core.training.channels import add_noise, telephone
from prosody_core.training.pronunciation.material import align_on_trust


@pytest.fixture(scope="module")
def acoustics(sample_sound):
    return measure_answer(Recording(sample_sound))


@pytest.fixture(scope="module")
def analysis(acoustics, sample_text):
    return analyse_acoustics(acoustics, transcript=sample_text)


def accuracies(spans):
    return np.array([span.accuracy for span in spans], float)


def with_text_of(analysis, old, new):
    return replace(analysis, words=tuple(replace(w, text=new) if w.text == old else w for w in analysis.words))


def test_a_native_is_accurate_with_and_without_the_text(analysis, sample_measurement):
    for each in (analysis, sample_measurement.analysis):
        assert accuracies(each.words).min() > 8
        assert accuracies(each.phones).min() > 7
        assert not any(word.stress_error for word in each.words)
        assert not any(phone.sounds_like for phone in each.phones)


def test_sending_a_text_never_raises_an_accuracy(acoustics):
    alone = analyse_acoustics(acoustics)
    for text in (alone.transcript, alone.transcript[:120], alone.transcript.replace("library", "station")):
        assert analyse_acoustics(acoustics, transcript=text).phones == alone.phones


def test_only_the_words_of_the_text_are_known_to_be_meant(acoustics, sample_text):
    assert not any(word.in_text for word in analyse_acoustics(acoustics).words)
    words = analyse_acoustics(acoustics, transcript=sample_text.replace("library", "station")).words
    assert [word.text for word in words if not word.in_text] == ["library"]


def test_noise_and_the_telephone_cost_a_native_little(sample_sound):
    line = telephone(add_noise(sample_sound[:130_000], np.random.default_rng(0), snr_db=15), low_hz=300)
    assert accuracies(analyse_acoustics(measure_answer(Recording(line))).words).mean() > 9


@pytest.mark.parametrize(
    ("said", "written", "wrong", "heard"),
    [
        ("free", "flee", "L", "R"),
        ("think", "sink", "S", "TH"),
        ("best", "vest", "V", "B"),
        ("best", "beast", "IY", "EH"),
    ],
)
def test_a_wrong_sound_lowers_itself_and_its_word_only(acoustics, analysis, sample_text, said, written, wrong, heard):
    swapped = assess_pronunciation(align_on_trust(acoustics, sample_text.replace(said, written)), acoustics)
    index = [word.text for word in swapped.words].index(written)
    worst, *others = sorted((phone for phone in swapped.phones if phone.word == index), key=lambda each: each.accuracy)
    assert worst.symbol.rstrip("012") == wrong and worst.accuracy < 5 < 7 < others[0].accuracy
    assert worst.sounds_like == heard
    assert swapped.words[index].accuracy < 7
    assert np.delete(accuracies(analysis.words) - accuracies(swapped.words), index).max() < 0.5


def test_stress_is_judged_in_longer_words_that_the_dictionary_has(acoustics, analysis):
    def stress_error(text):
        judged = assess_pronunciation(with_text_of(analysis, "window", text), acoustics)
        return next(word.stress_error for word in judged.words if word.text == text)

    assert [stress_error(text) for text in ("window", "below", "record", "wimdo")] == [False, True, False, None]
    assert {word.stress_error for word in analysis.words if word.text in ("think", "the", "park")} == {None}


def test_a_word_that_was_not_made_out_is_not_called_accurate(acoustics, analysis):
    judged = assess_pronunciation(with_text_of(analysis, "window", UNCLEAR), acoustics)
    index = [word.text for word in judged.words].index(UNCLEAR)
    assert judged.words[index].accuracy <= 5
    assert {phone.accuracy for phone in judged.phones if phone.word == index} == {None}


def test_tiny_numerical_changes_move_nothing(acoustics, analysis):
    rounded_otherwise = np.random.default_rng(0).random(acoustics.frames.levels.shape) < 0.01
    frames = replace(acoustics.frames, levels=acoustics.frames.levels + rounded_otherwise)
    judged = assess_pronunciation(analysis, replace(acoustics, frames=frames))
    assert accuracies(judged.phones) == pytest.approx(accuracies(analysis.phones), abs=0.11)


def test_the_judgements_are_stored(analysis):
    stored = Analysis.from_bytes(analysis.to_bytes())
    assert (stored.words, stored.phones) == (analysis.words, analysis.phones)
    assert {syllable.nucleus for syllable in stored.syllables} <= set(stored.phones)


@pytest.mark.parametrize(
    ("word", "place", "right", "wrong"),
    [
        ("farm", 2, "AA", "L"),
        ("here", 2, "AH", "L"),
        ("teacher", 3, "AH", "AA"),
        ("red", 0, "R", "AH"),
        ("very", 2, "R", "AH"),
        ("bath", 1, "AA", "EH"),
        ("bad", 1, "AE", "AA"),
        ("lot", 1, "AO", "OW"),
        ("father", 1, "AA", "AO"),
        ("tune", 0, "CH", "D"),
        ("too", 0, "T", "CH"),
        ("tomato", 3, "AA", "IY"),
        ("either", 0, "AY", "EY"),
    ],
)
def test_british_forms_and_listed_variants_are_right(word, place, right, wrong):
    accepted = accepted_phones(word, look_up(word)[0])[place]
    assert right in accepted and wrong not in accepted


@pytest.mark.parametrize(
    ("word", "syllables", "places"),
    [("hotel", 2, {1}), ("record", 2, {0, 1}), ("garage", 2, {0, 1}), ("laboratory", 4, {0, 1}), ("zzyzxa", 2, set())],
)
def test_each_accepted_stress_is_right(word, syllables, places):
    assert accepted_stresses(word, syllables) == places


def test_the_weights_are_small():
    assert len((files("prosody_core") / "data" / WEIGHTS_FILE).read_bytes()) < 2_000_000


def test_numpy_applies_a_network_as_it_was_fitted(acoustics, analysis, tmp_path):
    pytest.importorskip("torch")
    from prosody_core.training.pronunciation.fit import save_ensemble
    from prosody_core.training.pronunciation.network import Batch, Network

    basis = shipped_ensemble().basis
    inputs = describe_phones(analysis, acoustics, basis)
    network = Network(inputs).eval().requires_grad_(False)
    save_ensemble(basis, [network], tmp_path / "weights")
    predictions = Ensemble.of(Weights.from_bytes((tmp_path / "weights").read_bytes())).predict(inputs)
    marks, said, odds = (each[len(inputs.word) :] for each in network(Batch([inputs, inputs])))
    assert predictions.marks == pytest.approx(10 * marks.sigmoid().numpy(), abs=0.01)
    assert predictions.said == pytest.approx(said.exp().numpy(), abs=0.001)
    assert predictions.stressed == pytest.approx(odds.numpy() / np.bincount(inputs.word, odds)[inputs.word], abs=0.001)
