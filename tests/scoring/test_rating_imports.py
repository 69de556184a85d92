import io
import unicodedata

import openpyxl
import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from prosody_core.errors import InputError
from prosody_core.ratings.rated import RatingScale
from scoring.models import ImportedResponse, Rating
from scoring.records.erasure import erase_response
from scoring.records.ratings.files import read_ratings_file
from scoring.records.ratings.imports import apply_import, held_file, hold_import, undo_import
from scoring.records.ratings.previews import preview_import
from tests.factories import make_rating, make_response, make_scores


@pytest.fixture
def responses(platform):
    people = [("ana@example.org", "q1"), ("ana@example.org", "q2"), ("Bo", "q1")]
    return [make_response(platform, test_taker=who, item=item, groups={"l1": "es"}) for who, item in people]


def stored():
    return set(Rating.objects.counted().values_list("response", "rater__name", "delivery", "fluency"))


def preview(platform, table, **options):
    data = table.encode() if isinstance(table, str) else table
    return preview_import(platform, read_ratings_file(platform, data, **options))


def run_import(platform, table, **options):
    return apply_import(platform, preview(platform, table, **options))


def test_a_spreadsheet_by_response_id(platform, responses):
    first, second, third = (response.pk for response in responses)
    table = f"Spring\n\nID;Rater;Band;Fluency;Gender\n{first};Zoë;6,5;7;f\n{str(second).upper()};ZOË;5;;\n{third};;;;\n"
    shown = preview(platform, table.encode("cp1252"))
    assert (len(shown.changes), shown.file.reading.unrated_rows, stored()) == (2, 1, set())
    assert "from 5 to 6.5, on the scale of 0 to 10" in " ".join(shown.sentences)
    apply_import(platform, shown)
    assert stored() == {(first, "Zoë", 6.5, 7), (second, "Zoë", 5, None)}
    assert platform.responses.get(pk=first).groups == {"l1": "es", "gender": "f"}


def test_a_workbook_with_row_numbers_notes_and_pronunciation(platform, responses):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["ID", "Test taker", "Examiner", "Rating", "Pronunciation", "Comments"])
    book.active.append([1, "Bo", "Иван", 6, 7, "Drops final consonants."])
    book.save(saved)
    run_import(platform, saved.getvalue())
    rating = responses[2].ratings.get()
    assert (str(rating.rater), rating.pronunciation, rating.note) == ("Иван", 7, "Drops final consonants.")


@pytest.mark.parametrize(("sent", "saved"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_accent_saved_in_another_form_finds_its_test_taker(platform, sent, saved):
    response = make_response(platform, test_taker=unicodedata.normalize(sent, "Zoë"))
    run_import(platform, unicodedata.normalize(saved, "test_taker,rater,rating\nZoë,Kim,5\n"))
    assert stored() == {(response.pk, "Kim", 5, None)}


def test_one_name_typed_in_several_ways_is_one_rater(platform, responses):
    names = ["Ann Lee", "Ann  Lee", "ann\N{NO-BREAK SPACE}lee\N{ZERO WIDTH SPACE}"]
    for response, name in zip(responses, names, strict=True):
        run_import(platform, f"response,rater,rating\n{response.pk},{name},5\n")
    assert [(str(rater), rater.ratings.count()) for rater in platform.raters.all()] == [("Ann Lee", 3)]


@pytest.mark.parametrize(
    ("columns", "cells", "rater", "expected"),
    [
        ("Score 1,Score 2", "3,4", None, {("rater 1", 3), ("rater 2", 4)}),
        ("Score 1,Score 2", "3,4", "Panel", {("Panel 1", 3), ("Panel 2", 4)}),
        ("Rating 1", "3", "Kim", {("Kim", 3)}),
        ("Rater,Rating 1", "Kim,3", None, {("Kim", 3)}),
        ("Rater 1,Rating 1,Rater 2,Rating 2", "Kim,3,Lou,4", None, {("Kim", 3), ("Lou", 4)}),
    ],
)
def test_numbered_columns_keep_their_raters_names(platform, other_platform, responses, columns, cells, rater, expected):
    make_response(other_platform, test_taker="ana@example.org", item="q2")
    run_import(platform, f"Test taker,Item,{columns}\nana@example.org,q2,{cells}\n", rater=rater)
    assert stored() == {(responses[1].pk, *each, None) for each in expected}


def test_an_unnamed_examiner_cannot_replace_another(platform, responses):
    run_import(platform, "test_taker,Rating 1\nBo,3\n")
    assert preview(platform, "test_taker,Rating 1\nBo,3\n").unchanged == 1
    [(line, problem)] = preview(platform, "test_taker,Rating 1\nBo,5\n").problems
    assert line == 2 and "give the rater's name" in problem
    run_import(platform, "test_taker,Rating 1\nBo,5\n", rater="Lou")
    assert {row[1:3] for row in stored()} == {("rater 1", 3), ("Lou", 5)}


def test_importing_again_appends_a_correction_and_keeps_what_the_file_leaves_out(platform, responses):
    make_rating(responses[0], 5, rater="Kim", fluency=6, note="hesitant")
    make_rating(responses[1], 5, rater="Kim")
    shown = preview(platform, f"response,rating\n{responses[0].pk},8\n{responses[1].pk},5\n", rater="kim")
    assert [(change.line, change.before, change.after) for change in shown.changes] == [(2, "delivery 5", "delivery 8")]
    assert (shown.unchanged, shown.new_raters, shown.known_raters) == (1, [], ["Kim"])
    apply_import(platform, shown)
    assert stored() == {(responses[0].pk, "Kim", 8, 6), (responses[1].pk, "Kim", 5, None)}
    assert list(responses[0].ratings.order_by("pk").values_list("delivery", "note")) == [
        (5, "hesitant"),
        (8, "hesitant"),
    ]


def test_a_file_never_displaces_a_blind_rating(platform, responses):
    make_rating(responses[2], 5, rater="Kim", blind=True)
    shown = preview(platform, "test_taker,rater,rating\nBo,Kim,8\n")
    assert "blind rating still counts" in " ".join(shown.sentences)
    apply_import(platform, shown)
    assert (stored(), Rating.objects.count()) == ({(responses[2].pk, "Kim", 5, None)}, 2)


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("status,model,delivery,fluency", "scored,default-1,7.43,7.91"),
        ("status,fluency", "scored,7.91"),
        ("delivery,fluency", "7.43,7.91"),
        ("fluency", "7.91"),
        ("fluency", "7.9"),
    ],
)
def test_the_machines_scores_in_an_export_are_not_taken_for_ratings(platform, columns, cells):
    response = make_response(platform, verdict=make_scores(7.43, fluency=7.91))
    export = f"id,{columns},%s\n{response.pk},{cells},3\n"
    with pytest.raises(InputError, match="needs a column called rating"):
        run_import(platform, export % "mark", rater="Kim")
    assert "fluency" in run_import(platform, export % "rating", rater="Kim").reading["unread_columns"]
    assert stored() == {(response.pk, "Kim", 3, None)}


def test_a_renamed_machine_column_is_refused_but_a_rater_may_agree_with_the_machine(platform):
    response = make_response(platform, verdict=make_scores(7.43, fluency=7.5))
    with pytest.raises(InputError, match="holds the machine's scores"):
        run_import(platform, f"id,rating\n{response.pk},7.43\n", rater="Kim")
    run_import(platform, f"id,status,rating,fluency\n{response.pk},done,7,7.5\n", rater="Kim")
    assert stored() == {(response.pk, "Kim", 7, 7.5)}


def test_every_bad_row_is_named_and_nothing_is_stored(platform, other_platform, responses):
    good, foreign = responses[0].pk, make_response(other_platform).pk
    rows = [f"{good},a,5,,m", f"{good},b,11,,", f"{foreign},a,5,,", "7,a,5,,", f"{good},A,6,,", f"{good},c,,5,"]
    shown = preview(
        platform, "\n".join(["response,rater,rating,fluency,sex", *rows, f"{good},,5", *["a,b,6,5,,m"] * 20])
    )
    assert shown.problems[:7] == [
        (3, "rating is 11, outside the scale of 0 to 10"),
        (4, f"Acme has no response with the id '{foreign}'"),
        (5, "Acme has no response with the id '7'"),
        (6, "there is already another rating or note of this response by a"),
        (7, "c rates fluency but not delivery"),
        (8, "rater is empty"),
        (9, "6 values under 5 headings; put quotes round any value that holds ','"),
    ]
    with pytest.raises(InputError, match="26 of the rows"):
        apply_import(platform, shown)
    assert (stored(), platform.responses.get(pk=good).groups) == (set(), {"l1": "es"})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("test_taker,rater,rating\nana@example.org,a,5\n", "line 2: 2 responses have the test_taker .*; add a column"),
        ("test_taker,rater,rating\n" + "Иван" + ",a,5\n", "line 2: no responses have the test_taker 'Иван'"),
        ("test_taker,rating\nBo,5\n", "needs a column called rater"),
        ("test_taker,rater,rating\nBo,a,\n", "holds no ratings"),
    ],
)
def test_refusals(platform, responses, tmp_path, table, message):
    (tmp_path / "ratings.csv").write_text(table, encoding="utf-8")
    with pytest.raises(CommandError, match=message):
        call_command("import_ratings", "Acme", tmp_path / "ratings.csv")


def test_a_doubtful_encoding_is_shown_with_the_names_as_read(platform, responses):
    said = preview(platform, "test_taker,rater,rating\nnobody,Łukasz Dvořák,3\n".encode("cp1250")).sentences
    assert "Windows-1252" in said[0] and "CSV UTF-8" in said[1] and said[2] == "New raters: £ukasz Dvoøák."


def test_reading_and_previewing_only_read(platform, responses):
    with CaptureQueriesContext(connection) as queries:
        preview(platform, "test_taker,rater,rating,l1\nBo,Kim,8,fr\n")
    assert all(query["sql"].startswith("SELECT") and "UPDATE" not in query["sql"] for query in queries)


def test_undoing_puts_back_ratings_raters_groups_and_scale(platform, responses):
    make_rating(responses[2], 5, rater="Kim")
    table = "test_taker,rater,rating,l1,age\nBo,Kim,3,fr,20\nBo,Lou,2,,\n"
    for scale in (None, RatingScale(1, 4)):
        record = run_import(platform, table, scale=scale)
        assert platform.responses.get(pk=responses[2].pk).groups == {"l1": "fr", "age": "20"}
        assert undo_import(record) == 2
        platform.refresh_from_db()
        assert (stored(), platform.rating_scale) == ({(responses[2].pk, "Kim", 5, None)}, RatingScale())
        assert [str(rater) for rater in platform.raters.all()] == ["Kim"]
        assert platform.responses.get(pk=responses[2].pk).groups == {"l1": "es"}
    with pytest.raises(InputError, match="already been undone"):
        undo_import(record)


def test_undoing_leaves_what_came_later(platform, responses):
    first = run_import(platform, "test_taker,rater,rating,l1\nBo,Kim,3,fr\n", scale=RatingScale(1, 4))
    run_import(platform, "test_taker,rater,rating,l1\nBo,Kim,4,de\n")
    undo_import(first)
    platform.refresh_from_db()
    assert (stored(), platform.rating_high) == ({(responses[2].pk, "Kim", 4, None)}, 4)
    assert platform.responses.get(pk=responses[2].pk).groups == {"l1": "de"}


@pytest.mark.parametrize(("column", "cell"), [("fluency", "1"), ("note", "Wrong file")])
def test_an_import_that_a_later_one_builds_on_is_undone_after_it(platform, responses, column, cell):
    first = run_import(platform, f"test_taker,rater,rating,{column}\nBo,Kim,3,{cell}\n")
    second = run_import(platform, "test_taker,rater,rating\nBo,Kim,8\n")
    with pytest.raises(InputError, match=f"{second} repeats"):
        undo_import(first)
    assert (undo_import(second), undo_import(first), stored()) == (1, 1, set())


def test_columns_that_were_sorted_apart_are_refused(platform, responses):
    ana, again, bo = responses
    rows = f"{ana.pk},Bo,Kim,3\n{bo.pk},ana@example.org,Kim,4\n{again.pk},ANA,Kim,5\n"
    problems = preview(platform, f"id,test_taker,rater,rating\n{rows}").problems
    assert [line for line, _ in problems] == [2, 3]
    assert "is by 'ana@example.org', and not by 'Bo'" in problems[0][1]


def test_a_held_file_is_imported_once_and_forgets_an_erased_response(platform, responses):
    table = f"response,rater,rating,note\n{responses[0].pk},Kim,3,\n{responses[2].pk},Kim,4,private\n"
    held = hold_import(platform, preview(platform, table).file, author="admin")
    erase_response(responses[2])
    assert "private" not in str([*ImportedResponse.objects.values(), *platform.rating_imports.values()])
    shown = preview_import(platform, held_file(held))
    apply_import(platform, shown, held=held)
    with pytest.raises(InputError, match="already been imported"):
        apply_import(platform, shown, held=held)
    assert list(Rating.objects.values_list("delivery", flat=True)) == [3]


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

    number = platform.rating_imports.get().pk
    assert "ratings.csv  1 ratings" in call_command("import_ratings", "Acme", "--list")
    assert "The scale is 0 to 10" in call_command("import_ratings", "Acme", f"--undo={number}")
    assert stored() == set()
