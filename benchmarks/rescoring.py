"""Time rescoring an archive from stored features, and importing ratings, training, evaluating and comparing on it.

Each step is the whole command in its own process. The archive holds the bundled sample's features, varied at random,
with ratings made from the default model's scores plus noise: they serve for timing only.
"""

import argparse
import csv
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

PLATFORM = "Benchmark"
RESPONSES_PER_TEST_TAKER = 5
DISTINCT_FEATURES = 1000
BATCH = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, default=100_000)
    parser.add_argument("--rated", type=int, default=1000, help="responses that two raters rate")
    parser.add_argument("--webhook", action="store_true", help="also put a message in the outbox for each new score")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database (default: temporary SQLite)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            PROSODIST_DATA_DIR=folder, PROSODIST_DATABASE_URL=options.database_url, PROSODIST_BROKER_URL=""
        )
        ratings = Path(folder, "ratings.csv")
        # Apart, because a child's peak memory starts from its parent's.
        filler = multiprocessing.get_context("spawn").Process(target=fill, args=(options, ratings))
        filler.start()
        filler.join()
        if filler.exitcode:
            sys.exit(filler.exitcode)
        print(f"{'PostgreSQL' if options.database_url else 'SQLite'}, {os.cpu_count()} cores")
        print("| Step | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
        measure(f"Import {2 * options.rated:,} ratings", "import_ratings", PLATFORM, str(ratings))
        measure(f"Evaluate on {options.rated:,} responses", "evaluate", "--platform", PLATFORM)
        measure(f"Train on {options.rated:,} responses", "train", "--platform", PLATFORM)
        measure("Compare", "models", PLATFORM, "compare", "own-1")
        measure("Activate", "models", PLATFORM, "activate", "own-1")
        report = measure(f"Rescore {options.responses:,} responses", "rescore")
        if f"{options.responses:,} rescored" not in report:
            sys.exit(f"Not every response was rescored:\n{report}")
        measure("Rescore again, with nothing to do", "rescore")


def measure(label: str, *command: str) -> str:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "scoring", *command], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        printed = output.read()
    if status:
        sys.exit(printed)
    print(
        f"| {label} | {seconds:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss // 1024} |", flush=True
    )
    return printed


def fill(options: argparse.Namespace, ratings: Path) -> None:
    import django
    import numpy as np

    os.environ["DJANGO_SETTINGS_MODULE"] = "scoring.settings"
    django.setup()

    from django.db import connection, transaction

    from prosody_core.model.model import default_model
    from prosody_core.model.scoring import score_features
    from prosody_core.pipeline import measure as measure_audio
    from prosody_core.versions import ANALYSIS_VERSION
    from scoring.models import Platform, Response, Sitting, StoredFeatures, TestTaker
    from scoring.records.history import append_scores
    from scoring.runtime.database import ensure_ready

    ensure_ready()
    if Platform.objects.exists():
        sys.exit("The database must be empty.")
    platform, model, random = Platform.objects.create(name=PLATFORM), default_model(), np.random.default_rng(0)
    sample = measure_audio(Path(str(files("prosody_core") / "data" / "sample.opus"))).features
    varied = [
        replace(
            sample,
            metrics={name: value and value * random.lognormal(0, 0.3) for name, value in sample.metrics.items()},
            vector=(sample.vector * random.normal(1, 0.1, sample.vector.shape)).astype(sample.vector.dtype),
        )
        for _ in range(DISTINCT_FEATURES)
    ]
    kinds = [(features.to_bytes(), score_features(features, model)) for features in varied]

    rated = []
    for start in range(0, options.responses, BATCH):
        numbers = range(start, min(start + BATCH, options.responses))
        with transaction.atomic():
            people = TestTaker.objects.bulk_create(
                TestTaker(platform=platform, external_id=str(number)) for number in numbers[::RESPONSES_PER_TEST_TAKER]
            )
            sittings = Sitting.objects.bulk_create(Sitting(test_taker=person) for person in people)
            responses = Response.objects.bulk_create(
                Response(
                    platform=platform,
                    sitting=(sitting := sittings[(number - start) // RESPONSES_PER_TEST_TAKER]),
                    test_taker=sitting.test_taker,
                    groups={"l1": "abcd"[sitting.pk % 4]},
                    analysis_version=ANALYSIS_VERSION,
                    speech_seconds=sample.speech_seconds,
                )
                for number in numbers
            )
            chosen = {each.pk: kinds[number % len(kinds)] for number, each in zip(numbers, responses, strict=True)}
            StoredFeatures.objects.bulk_create(
                StoredFeatures(response_id=pk, version=sample.version, data=data) for pk, (data, _) in chosen.items()
            )
            append_scores({pk: scores for pk, (_, scores) in chosen.items()}, model.scale)
        rated += [(pk, scores.values["delivery"]) for pk, (_, scores) in chosen.items()][: options.rated - len(rated)]

    with ratings.open("w", newline="") as file:
        rows = ((pk, *np.clip(random.normal(score - 1, 0.5, 2), 0, 10).round()) for pk, score in rated)
        csv.writer(file).writerows([("response", "rating 1", "rating 2"), *rows])
    if options.webhook:
        platform.webhooks.create(url="https://example.invalid/")  # no scheduler runs, so nothing is sent
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


if __name__ == "__main__":
    main()
