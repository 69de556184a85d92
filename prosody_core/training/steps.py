"""One step for each of the files in `data/`. Those that need the `train` extra import it only when they run."""

from dataclasses import dataclass
from pathlib import Path

from prosody_core.analysis.pronunciation.network import WEIGHTS_FILE as PRONUNCIATION_FILE
from prosody_core.analysis.screening.connected_speech import WORD_ORDER_FILE
from prosody_core.analysis.speakers.network import WEIGHTS_FILE as SPEAKERS_FILE
from prosody_core.analysis.words.verification import WEIGHTS_FILE as VERIFIER_FILE
from prosody_core.fitting.channel_space import CHANNEL_SPACE_FILE
from prosody_core.model.model import DEFAULT_MODEL_FILE
from prosody_core.speech.phone_head import WEIGHTS_FILE as PHONE_HEAD_FILE
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.channel_space import fit_channel_space
from prosody_core.training.corpus import read_ratings, read_split
from prosody_core.training.default_model import fit_default_model
from prosody_core.training.examples import make_examples
from prosody_core.training.speaker_material import make_scenes
from prosody_core.training.word_order import fit_word_order, read_sentences
from prosody_core.training.word_verifier import fit_word_verifier, make_verifier_examples


@dataclass(frozen=True)
class Job:
    corpora: Path
    cache: AcousticsCache
    destination: Path
    jobs: int | None


def phone_head(job: Job) -> None:
    """the phone network (needs the `train` extra)"""
    from prosody_core.training.phone_head import encode_material, fit_native_output, fit_phone_head
    from prosody_core.training.phone_labels import label_material

    material = label_material(read_split(job.corpora / "speechocean762", "train"))
    fit_phone_head(*encode_material(material), job.destination / PHONE_HEAD_FILE)
    fit_native_output(job.corpora, job.cache, job.destination / PHONE_HEAD_FILE)


def speakers(job: Job) -> None:
    """the network that tells voices and background talk apart (needs the `train` extra)"""
    from prosody_core.training.speaker_network import fit_speaker_network

    fit_speaker_network(make_scenes(job.corpora, job.cache, jobs=job.jobs), job.destination / SPEAKERS_FILE)


def word_verifier(job: Job) -> None:
    """the network that checks a supplied text's words"""
    fit_word_verifier(make_verifier_examples(job.corpora, job.cache), job.destination / VERIFIER_FILE)


def word_order(job: Job) -> None:
    """the table of which words follow which"""
    fit_word_order(read_sentences(job.corpora, job.cache), job.destination / WORD_ORDER_FILE)


def native_norms(job: Job) -> None:
    """the boundary tone classifier, and the expected tune and timing (needs the `train` extra)"""
    from prosody_core.training.native_norms import fit_native_norms

    fit_native_norms(job.corpora, job.cache, job.destination, jobs=job.jobs)


def pronunciation(job: Job) -> None:
    """the networks that judge phones, words and stress (needs the `train` extra)"""
    from prosody_core.training.pronunciation.fit import fit_pronunciation

    fit_pronunciation(job.corpora, job.cache, job.destination / PRONUNCIATION_FILE, jobs=job.jobs)


def channel_space(job: Job) -> None:
    """the directions in the features that a platform's own model may not learn"""
    fit_channel_space(job.corpora, job.cache, job.destination / CHANNEL_SPACE_FILE, jobs=job.jobs)


def default_model(job: Job) -> None:
    """the scoring model"""
    examples = make_examples(job.corpora, job.cache, jobs=job.jobs)
    model = fit_default_model(examples, read_ratings(job.corpora / "speechocean762"))
    (job.destination / DEFAULT_MODEL_FILE).write_bytes(model.to_json())
    print(model.evaluation)


STEPS = (phone_head, speakers, word_verifier, word_order, native_norms, pronunciation, channel_space, default_model)
