import io

import openpyxl
import pytest

from prosody_core.errors import InputError
from prosody_core.ratings import tables, workbooks
from prosody_core.ratings.tables import read_table

CLEAN = "file,Test taker,score\na.wav,Zoë Müller,6.5\nb.wav,007,3\n"
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "semicolons": CLEAN.replace(",", ";").replace("6.5", "6,5").encode(),
    "quoted decimal comma": CLEAN.replace("6.5", '"6,5"').encode(),
    "titles": ('sep=,\nRatings, "spring\n,,\n' + CLEAN).encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "spaces and case": CLEAN.replace(",", " , ").replace("Test taker", "TEST-TAKER").encode(),
    "index column": ",file,test_taker,score,\n0,a.wav,Zoë Müller,6.5,\n1,b.wav,007,3,\n".encode(),
    "full-width digits": CLEAN.replace("6.5", "\uff16\uff0e\uff15").encode(),
    "alias": CLEAN.replace("file", "Path").encode(),
}


def read(data):
    table = read_table(data, required=["file", ("score", "rating")], aliases={"path": "file"})
    return table.parse(lambda row: (row.required("file"), row.text("test_taker"), row.number("score")))


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_reads_alike(form):
    assert read(SAVED[form]) == [("a.wav", "Zoë Müller", 6.5), ("b.wav", "007", 3)]


@pytest.mark.parametrize("name", ["李明", "Ωμέγα ÷¶§", "محمد", "😀😀😀", "é", "Иван", "Ян", "Łukasz"])
def test_utf8_keeps_any_script(name):
    assert read(f"file,test_taker,score\na,{name},1\n".encode()) == [("a", name, 1)]


def test_every_bad_row_is_named_by_its_line_in_the_file():
    with pytest.raises(InputError) as refusal:
        read(b'Title\n\nfile,note,score\na,"two\nlines",good\n\nb,,2\n,,3\n')
    assert str(refusal.value).splitlines() == [
        "The file, line 4: score is 'good', which is not a plain number such as 3 or 6.5",
        "The file, line 8: file is empty",
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "needs a header row"),
        (b"file,mark\na,1\n", "with a column called score or rating$"),
        (b"file,score\n", "no rows"),
        (b"file,score,Score\na,1,2\n", "more than one column is called score"),
        (b"file,score\na,6,5\n", "line 2: 3 values under 2 headings"),
        (b'file,score\na,1\n"b,2\nc,3\n', "line 3: check this row's quotation marks"),
        (b'file,score\na,"1,250"\n', "could be 1.25 or 1250"),
        (b"file;score\na;1.250\nb;2,5\n", "could be 1.25 or 1250"),
        (b"file,score\na,1e999\n", "not a plain number"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "is an .xls workbook"),
        ("file,score\nあ、,1\n".encode("shift_jis"), "Save it as UTF-8"),
        ("file,score\na,1\n".encode("utf-16le"), "Save it as UTF-8"),
        (b"PK\x03\x04\x14\0\0\0\x08\0", "CSV UTF-8"),
    ],
)
def test_refusals_name_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize(
    "data", [b"file;score\na;1,250\n", b"file,score\na,1.250\n", b"file;score\na;1.250\nb;0.5\n", b"file|score\na|1,25"]
)
def test_three_decimals_are_read_where_the_file_settles_them(data):
    assert read(data)[0][2] == 1.25


def test_a_missing_number_is_none():
    assert [score for *_, score in read(b"file,score\na,\nb,NA\nc\n")] == [None] * 3


@pytest.mark.parametrize(("limit", "message"), [("MAX_BYTES", "larger than"), ("MAX_ROWS", "more than 1 rows")])
def test_limits(monkeypatch, tmp_path, limit, message):
    monkeypatch.setattr(tables, limit, 1)
    (tmp_path / "big.csv").write_bytes(SAVED["clean"])
    with pytest.raises(InputError, match=message):
        read(tmp_path / "big.csv")


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def test_a_workbook_reads_as_its_csv_would():
    rows = [["Spring"], [], [None, "Path", "Test taker", "Score"], [None, "a.wav", "Иван", 0.1 * 65 + 1e-15, "late"]]
    data = workbook(Notes=[["Read me"]], Marks=[*rows, [], [None, "b.wav", 1042.0, "3,5"]])
    assert read(data) == [("a.wav", "Иван", 6.5), ("b.wav", "1042", 3.5)]
    table = read_table(data, required=["score"])
    assert (table.format, [row.line for row in table.rows]) == ("an Excel workbook, sheet Marks", [4, 6])


def test_workbooks_that_are_refused(monkeypatch):
    rows = [["file", "score"], ["a", 1]]
    with pytest.raises(InputError, match="on the sheets Ann and Bo"):
        read(workbook(Ann=rows, Bo=rows))
    with pytest.raises(InputError, match="a column called score or rating"):
        read(workbook(Ann=[["file"]]))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        read(workbook(Ann=rows))
