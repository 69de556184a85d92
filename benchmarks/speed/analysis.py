"""How the cost of an analysis follows the length of the recording."""

import time
from pathlib import Path
from statistics import mean, median

import numpy as np

from benchmarks.clips import SAMPLE, joined_wav, to_wav
from benchmarks.servers import family
from benchmarks.speed.bench import Bench, require_scored, timed
from benchmarks.speed.command_line import SHORT_SECONDS
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.pipeline import measure, score, warm_up
from prosody_core.task import LONGEST_TEXT
from prosody_core.training.backgrounds import mix_under
from prosody_core.worker import Worker

SHORT_CLIPS = 16
MINUTES = 15
TALK_BELOW_DB = 12


def _seconds_to_score(audio: bytes) -> tuple[float, str]:
    started = time.perf_counter()
    result = score(measure(audio))
    return time.perf_counter() - started, result.status


class WarmAnalysis(Worker):
    """Decoding, analysing and scoring, timed inside a process like a worker's."""

    def __init__(self) -> None:
        super().__init__(warm_up)

    def time(self, audio: bytes) -> tuple[float, str]:
        return self.run(_seconds_to_score, audio, seconds=600)


def short_clip(bench: Bench) -> None:
    clips = [joined_wav([path], SHORT_SECONDS) for path in bench.spread(SHORT_CLIPS)]
    with WarmAnalysis() as analysis:
        analysis.time(clips[0])
        seconds = [seconds for seconds, status in map(analysis.time, clips) if status == "scored"]
    measured = f"{median(seconds):.2f} s (median of {len(seconds)}; slowest {max(seconds):.2f} s)"
    bench.record(f"A {SHORT_SECONDS} s clip, model warm", measured, "At most 0.4 s", met=median(seconds) <= 0.4)


def _memory_mb(worker_pid: int) -> tuple[float, float]:
    """The analysis process's peak, and what Celery's two hold. They share most of theirs, which is counted once."""
    *celery, analysis = family(worker_pid)
    status = dict(line.split(":", 1) for line in Path(f"/proc/{analysis.pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024, sum(each.memory_full_info().pss for each in celery) / 2**20


def _over_talk(talk: Path, seconds: int) -> bytes:
    """The bundled sample again and again, since talk is found only behind one steady voice."""
    speech = np.resize(np.pad(decode(SAMPLE).samples, (0, 2 * SAMPLE_RATE)), seconds * SAMPLE_RATE)
    return to_wav(mix_under(speech, decode(talk).samples, np.random.default_rng(0), below_db=TALK_BELOW_DB))


def long_recording(bench: Bench) -> None:
    """Through a real worker. The single minutes are the long recording's own, so the speech is the same."""
    files = bench.spread(24)
    with bench.embedded() as service:
        client, worker = service.new_platform(), service.start("worker", "--concurrency=1")
        service.serve("web")

        def seconds_for(audio: bytes) -> float:
            return timed(lambda: require_scored(client.result(client.submit(audio))))

        seconds_for(files[0].read_bytes())
        minute = mean(seconds_for(joined_wav(files, 60, skip=60 * start)) for start in range(MINUTES))
        minute_peaks = _memory_mb(worker.pid)
        long = seconds_for(audio := joined_wav(files, 60 * MINUTES))
        # A long text takes more memory, whether or not it was said. Background talk has the recording measured again.
        text = SAMPLE.with_suffix(".txt").read_text()
        text *= LONGEST_TEXT // len(text)
        client.result(client.submit(audio, transcript=text, passage=text))
        noisy = client.result(client.submit(_over_talk(files[0], 60 * MINUTES), passage=text))
        if all(each["kind"] != "background_talk" for each in noisy["ignored"] or ()):
            raise RuntimeError("The background talk was not found.")
        long_peaks = _memory_mb(worker.pid)

    measured = f"{long / minute:.1f}x one minute: {long:.1f} s against {minute:.2f} s"
    bench.record(
        f"A {MINUTES}-minute recording", measured, f"At most {MINUTES + 1}x", met=long <= (MINUTES + 1) * minute
    )
    for length, peaks, limit in (
        ("one minute", minute_peaks, 600),
        (f"{MINUTES} minutes, with a wrong text or background talk", long_peaks, 1024),
    ):
        measured = f"{sum(peaks):.0f} MB, of which the analysis process has {peaks[0]:.0f}"
        bench.record(f"A worker's peak memory on {length}", measured, f"At most {limit} MB", met=sum(peaks) <= limit)
    bench.facts["worker_mb"] = sum(long_peaks)
