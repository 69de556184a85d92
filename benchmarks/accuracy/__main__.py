"""Print the accuracy page's tables, as Markdown, from a folder of corpora."""

import argparse
from pathlib import Path

from benchmarks.accuracy import agreement, answers, events, invariance, pronunciation, prosody, refusals, rubric, texts
from benchmarks.accuracy.bench import Bench
from prosody_core.training.acoustics_cache import AcousticsCache

SECTIONS = {
    "agreement": agreement.agreement,
    "spontaneous": agreement.spontaneous,
    "invariance": invariance.invariance,
    "subscores": rubric.subscores,
    "gaming": rubric.gaming,
    "ranking": prosody.ranking,
    "tunes": prosody.altered_tunes,
    "misheard": prosody.misheard_words,
    "pronunciation": pronunciation.pronunciation,
    "events": events.events,
    "intrusions": answers.intrusions,
    "false-alarms": answers.false_alarms,
    "passages": texts.passages,
    "wording": texts.wording,
    "refusals": refusals.refusals,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds speechocean762, avalinguo, timit and the rest")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--cache", type=Path, help="keep the speech model's output here (about 1 MB a clip)")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    bench = Bench(options.corpora, AcousticsCache(options.cache), options.jobs)
    for name in options.only:
        print(f"\n### {name}\n")
        for index, cells in enumerate(SECTIONS[name](bench)):
            print(f"| {' | '.join(cells)} |", flush=True)
            if index == 0:
                print("|---" * len(cells) + "|")


if __name__ == "__main__":
    main()
