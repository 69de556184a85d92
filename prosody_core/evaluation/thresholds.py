"""The statistics in a report, and the limits that automated scoring usually sets on them."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Statistic:
    label: str
    target: str = ""
    low: float = -math.inf
    high: float = math.inf
    is_share: bool = False

    def meets(self, value: float | None) -> bool | None:
        """None if there is no target or no value."""
        return self.low <= value <= self.high if self.target and value is not None else None

    def show(self, value: float | None) -> str:
        if value is None:
            return "undefined"
        return f"{value:.1%}" if self.is_share else f"{value:z.3f}"


STATISTICS = {
    "r": Statistic("Pearson r", "at least 0.70", low=0.70),
    "spearman": Statistic("Spearman rho"),
    "kappa": Statistic("Quadratic weighted kappa", "at least 0.70", low=0.70),
    "exact": Statistic("Exact agreement", is_share=True),
    "adjacent": Statistic("Adjacent agreement", is_share=True),
    "smd": Statistic("Standardised mean difference", "within 0.15", low=-0.15, high=0.15),
    "rmse": Statistic("Root mean squared error"),
    "coverage": Statistic("Ratings inside the 90% interval", is_share=True),
    "prmse": Statistic("PRMSE"),
    "human_r": Statistic("Human-human r"),
    "human_kappa": Statistic("Human-human kappa"),
    "human_exact": Statistic("Human-human exact agreement", is_share=True),
    "human_adjacent": Statistic("Human-human adjacent agreement", is_share=True),
    "drop_r": Statistic("Drop in r", "at most 0.10", high=0.10),
    "drop_kappa": Statistic("Drop in kappa", "at most 0.10", high=0.10),
}
SUBGROUP_DIFFERENCE = Statistic("Subgroup difference", "within 0.10", low=-0.10, high=0.10)
