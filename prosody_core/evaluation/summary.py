"""The evidence as plain text, for a terminal."""

from prosody_core.evaluation.bootstrap import Estimate
from prosody_core.evaluation.evidence import Evidence, ScoreEvidence
from prosody_core.evaluation.thresholds import STATISTICS, SUBGROUP_DIFFERENCE, Statistic

_SEVERITY = Statistic("Severity")


def summarise(evidence: Evidence) -> str:
    lines = [f"Evidence on {evidence.model}", *evidence.preamble]
    for score, found in evidence.scores.items():
        rows = _rows(score, found)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", *("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)]
        for clusters in found.raters.clusterings:
            lines.append(f"  Raters in {len(clusters)} clusters: " + " | ".join(", ".join(c.raters) for c in clusters))
    correlations = {score: found.responses.statistics["r"].value for score, found in evidence.scores.items()}
    lines += ["", *(f"{score}: r = {STATISTICS['r'].show(r)}" for score, r in correlations.items())]
    return "\n".join(lines)


def _rows(score: str, found: ScoreEvidence) -> list[tuple[str, ...]]:
    responses, test_takers = found.responses, found.test_takers
    rows: list[tuple[str, ...]] = [
        (score.capitalize(), f"{responses.count:,} responses", f"{test_takers.count:,} test-takers", "Usual threshold")
    ]

    def add(label: str, statistic: Statistic, *estimates: Estimate | None) -> None:
        rows.append((f"  {label}", *(_cell(statistic, estimate) for estimate in estimates), statistic.target))

    for name, statistic in STATISTICS.items():
        if name in responses.statistics:
            add(statistic.label, statistic, responses.statistics[name], test_takers.statistics.get(name))
    per_test_taker = {(group.name, group.value): group.difference for group in test_takers.subgroups}
    for group in responses.subgroups:
        label = f"Difference for {group.name}: {group.value}"
        add(label, SUBGROUP_DIFFERENCE, group.difference, per_test_taker.get((group.name, group.value)))
    for rater in found.raters.raters:
        if rater.shared:
            add(f"Severity of {rater.name}", _SEVERITY, rater.severity, None)
    return rows


def _cell(statistic: Statistic, estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    interval = "" if estimate.low is None else f" ({statistic.show(estimate.low)} to {statistic.show(estimate.high)})"
    return statistic.show(estimate.value) + interval + (" MISSED" if statistic.meets(estimate.value) is False else "")
