"""The evidence as a page that needs no script and fetches nothing."""

from functools import cache

import jinja2

from prosody_core.evaluation.bootstrap import MIN_SPEAKERS
from prosody_core.evaluation.evidence import Evidence
from prosody_core.evaluation.raters import MIN_SHARED_RESPONSES
from prosody_core.evaluation.thresholds import STATISTICS, SUBGROUP_DIFFERENCE


def render_report(evidence: Evidence, *, fragment: bool = False) -> str:
    """A whole HTML page or, with `fragment`, one element to put in another page. Users' text is escaped."""
    return _templates().get_template("report.html").render(evidence=evidence, fragment=fragment)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("prosody_core.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        STATISTICS=STATISTICS,
        SUBGROUP=SUBGROUP_DIFFERENCE,
        MIN_SPEAKERS=MIN_SPEAKERS,
        MIN_SHARED_RESPONSES=MIN_SHARED_RESPONSES,
    )
    templates.filters["figure"] = lambda value: "\N{EN DASH}" if value is None else f"{value:z.2f}"
    templates.filters["count"] = "{:,}".format
    return templates
