import pytest
from django.core.management import CommandError, call_command

from prosody_core.errors import InputError
from scoring.modelling.ratings import import_ratings
from scoring.models import Rating
from tests.factories import make_rating, make_response


@pytest.fixture
def responses(platform):
    people = [("ana@example.org", "q1"), ("ana@example.org", "q2"), ("Bo", "q1")]
    return [make_response(platform, test_taker=who, item=item, groups={"l1": "es"}) for who, item in people]


def stored():
    return set(Rating.objects.values_list("response", "rater", "delivery", "fluency"))


def test_a_spreadsheet_by_response_id(platform, responses):
    first, second, third = (response.pk for response in responses)
    table = f"Spring\n\nID;Rater;Band;Fluency;Gender\n{first};Zoë;6,5;7;f\n{str(second).upper()};ZOË;5;;\n{third};;;;\n"
    summary = import_ratings(platform, table.encode("cp1252"))
    assert stored() == {(first, "Zoë", 6.5, 7), (second, "Zoë", 5, None)}
    assert (summary.added, summary.unrated_rows) == (2, 1)
    assert "from 5 to 6.5, on the scale of 0 to 10" in str(summary)
    assert platform.responses.get(pk=first).groups == {"l1": "es", "gender": "f"}


def test_by_test_taker_and_item_with_a_column_for_each_rater(platform, other_platform, responses):
    make_response(other_platform, test_taker="ana@example.org", item="q2")
    import_ratings(platform, b"Test taker,Item,Score 1,Score 2\nana@example.org,q2,3,4\n")
    assert stored() == {(responses[1].pk, "rater 1", 3, None), (responses[1].pk, "rater 2", 4, None)}


def test_importing_again_corrects_a_rating_and_keeps_what_the_file_leaves_out(platform, responses):
    make_rating(responses[0], 5, rater="Kim", fluency=6, note="hesitant")
    make_rating(responses[1], 5, rater="Kim")
    table = f"response,rating\n{responses[0].pk},8\n{responses[1].pk},5\n"
    summary = import_ratings(platform, table.encode(), rater="kim")
    assert (summary.added, summary.changed, summary.unchanged) == (0, 1, 1)
    assert stored() == {(responses[0].pk, "Kim", 8, 6), (responses[1].pk, "Kim", 5, None)}
    assert responses[0].ratings.get().note == "hesitant"


def test_the_machines_scores_in_an_export_are_not_taken_for_ratings(platform, responses):
    export = f"id,status,model,delivery,fluency,%s\n{responses[0].pk},scored,default-1,7.4,7.9,3\n"
    with pytest.raises(InputError, match="needs a column called rating"):
        import_ratings(platform, (export % "mark").encode(), rater="Kim")
    import_ratings(platform, (export % "rating").encode(), rater="Kim")
    assert stored() == {(responses[0].pk, "Kim", 3, None)}


def test_every_bad_row_is_named_and_nothing_is_stored(platform, other_platform, responses):
    good, foreign = responses[0].pk, make_response(other_platform).pk
    rows = [f"{good},a,5,,m", f"{good},b,11,,", f"{foreign},a,5,,", "7,a,5,,", f"{good},A,6,,", f"{good},c,,5,"]
    with pytest.raises(InputError) as refusal:
        import_ratings(platform, "\n".join(["response,rater,rating,fluency,sex", *rows, f"{good},,5"]).encode())
    assert [line.removeprefix("The file, ") for line in str(refusal.value).splitlines()] == [
        "line 3: rating is 11, outside the scale of 0 to 10",
        f"line 4: Acme has no response with the id '{foreign}'",
        "line 5: Acme has no response with the id '7'",
        "line 6: an earlier row has another rating of this response by a",
        "line 7: c rates fluency but not delivery",
        "line 8: rater is empty",
    ]
    assert stored() == set()
    assert platform.responses.get(pk=good).groups == {"l1": "es"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"test_taker,rater,rating\nana@example.org,a,5\n", "line 2: 2 responses have this test_taker; add a column"),
        (b"test_taker,rater,rating\nCy,a,5\n", "line 2: no responses have this test_taker"),
        (b"test_taker,rating\nBo,5\n", "needs a column called rater"),
        (b"test_taker,rater,rating\nBo,a,\n", "holds no ratings"),
    ],
)
def test_refusals(platform, responses, table, message):
    with pytest.raises(InputError, match=message):
        import_ratings(platform, table)


def test_the_command_sets_the_scale_only_with_a_good_file(platform, responses, tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("test_taker,rater,rating\nBo,a,6.5\n")
    with pytest.raises(CommandError, match=r"ratings\.csv, line 2"):
        call_command("import_ratings", "Acme", path, "--scale=1-4")
    call_command("import_ratings", "Acme", path, "--scale=ielts", "--dry-run")
    platform.refresh_from_db()
    assert (platform.rating_high, stored()) == (10, set())

    call_command("import_ratings", "Acme", path, "--scale=ielts")
    platform.refresh_from_db()
    assert (platform.rating_high, platform.rating_step) == (9, 0.5)
    assert list(Rating.objects.values_list("delivery", "scale_high")) == [(6.5, 9)]
