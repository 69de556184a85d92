"""Strike real processes with every fault in turn, and audit every response. Needs Linux, PostgreSQL and Redis."""

import argparse
from collections import Counter
from math import ceil

from benchmarks.drill.faults import FAULTS, strike
from benchmarks.service import clean_up_on_sigterm


def main() -> None:
    names = [fault.__name__ for faults in FAULTS.values() for fault in faults]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drill", description=__doc__)
    parser.add_argument("--responses", type=int, default=1000, help="in all (default: %(default)s)")
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="FAULT", help=", ".join(names))
    options = parser.parse_args()
    clean_up_on_sigterm()
    count, total = max(ceil(options.responses / len(options.only)), 4), 0

    print("| Fault | Accepted | Attempts refused | Seen |\n|---|---|---|---|")
    for kind, faults in FAULTS.items():
        if not (chosen := [fault for fault in faults if fault.__name__ in options.only]):
            continue
        with kind() as site:
            for fault in chosen:
                before = len(site.ledger.accepted)
                seen = strike(site, fault, count)
                refused = ", ".join(f"{number} `{code}`" for code, number in Counter(site.ledger.refusals).items())
                accepted = len(site.ledger.accepted) - before
                print(f"| {fault.__doc__} | {accepted} | {refused or 'None'} | {seen} |", flush=True)
            site.ledger.audit(again=True)
            total += len(site.ledger.accepted)
    print(f"\nAll {total:,} accepted responses kept their audio, byte for byte, and got exactly one first result.")


if __name__ == "__main__":
    main()
