import json
import re

import pytest

from prosody_core.errors import InputError, Notice
from prosody_core.evaluation.evidence import Evidence, Prediction, collect_cases, gather_evidence
from prosody_core.evaluation.report import render_report
from prosody_core.model.scores import DEFAULT_SCALE
from prosody_core.ratings.rated import Rated, RatingScale

MARKUP = "<script>alert(1)</script>"
SILENCE = Notice("silence", "Nothing was heard.")


def gather(rated, verdicts, scale=None):
    return gather_evidence(
        rated, verdicts, model=MARKUP, model_scale=DEFAULT_SCALE, rating_scale=scale or RatingScale(), method=MARKUP
    )


@pytest.fixture(scope="module")
def evidence():
    """The machine gives one group two points too many."""
    rated, verdicts = [Rated("secret-0", resolved={"delivery": 1})], [SILENCE]
    for n in range(40):
        human, favoured = 2 + n % 5, n % 2
        ratings = {"delivery": {MARKUP: human, "b": human + 1, "c": human}}
        rated.append(Rated(f"secret-{n % 20}", ratings, {"L1": MARKUP if favoured else "ES"}))
        machine = human + 2 * favoured
        verdicts.append(Prediction({"delivery": machine, "fluency": 5}, (machine - 1, machine + 1)))
    return gather(rated, verdicts)


def test_counts_coverage_and_bias(evidence):
    assert (evidence.rated, evidence.scored, evidence.unscored) == (41, 40, {"silence": 1})
    assert list(evidence.scores) == ["delivery"]
    delivery = evidence.scores["delivery"]
    assert (delivery.responses.count, delivery.test_takers.count) == (40, 20)
    assert delivery.responses.statistics["coverage"].value == 0.5
    favoured, other = delivery.responses.subgroups
    assert (favoured.value, other.value) == (MARKUP, "es")
    assert favoured.difference.low > 0.1
    assert sum(count for *_, count in delivery.response_points) == 40
    assert delivery.distribution[2] == (2, 8, 4)


def test_it_survives_json_and_names_no_test_taker(evidence):
    stored = json.dumps(evidence.to_dict(), allow_nan=False)
    assert Evidence.from_dict(json.loads(stored)) == evidence
    assert "secret" not in stored


def test_the_report_marks_thresholds_escapes_text_and_fetches_nothing(evidence):
    page = render_report(evidence)
    rows = {re.search("<th>(.*?)</th>", row)[1]: row for row in page.split("<tr>")[1:]}
    assert 'class="met"' in rows["Pearson r"]
    assert 'class="missed"' in rows["Standardised mean difference"]
    assert 'class="missed"' in rows["l1: es"]
    assert page.count('role="img"') == 3
    assert not re.search(r"<script|<link|src=|href=|url\(", page)
    assert render_report(evidence, fragment=True).strip().startswith("<article")


def test_one_response_on_another_scale_still_gives_a_report():
    page = render_report(
        gather([Rated("a", resolved={"delivery": 2})], [Prediction({"delivery": 7})], RatingScale(1, 4))
    )
    assert "undefined" in page
    assert "Quadratic weighted kappa" not in page


def test_nothing_to_compare_is_an_error_with_the_reason():
    with pytest.raises(InputError, match="1 silence"):
        gather([Rated("a", resolved={"delivery": 2})], [SILENCE])


@pytest.mark.parametrize(("age", "group"), [("17,9", "child"), ("18", "adult"), ("18-25", "18-25")])
def test_ages_in_years_are_grouped(age, group):
    (case,) = collect_cases("delivery", [Rated("a", {}, {"Age": age}, {"delivery": 2})], [Prediction({"delivery": 7})])
    assert case.groups == {"age": group}


def test_the_chart_and_the_table_round_half_points_alike():
    scale, medians = RatingScale(1, 4), [1.5, 2.5, 3.5, 1]
    rated = [Rated(str(median), resolved={"delivery": median}) for median in medians]
    verdicts = [Prediction({"delivery": score}) for score in (2, 3, 4, 1)]
    found = gather_evidence(
        rated, verdicts, model="", model_scale=scale.to_model_scale(), rating_scale=scale, method=""
    )
    assert found.scores["delivery"].responses.statistics["exact"].value == 1
    assert found.scores["delivery"].distribution == ((1, 1, 1), (2, 1, 1), (3, 1, 1), (4, 1, 1))
