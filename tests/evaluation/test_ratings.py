import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from placewise.errors import PlacewiseError
from placewise.spreadsheet import as_text_cell, from_text_cell
from placewise.standardize.query import Answer, Status
from placewise_trainer.evaluation.ratings import read_ratings, write_sheet


@given(st.text("=+-@'\t 0aé", max_size=4))
def test_cells_stay_text_and_read_back(text):
    assert as_text_cell(text)[0] in "'aé"
    assert from_text_cell(as_text_cell(text)) == text


def test_a_sheet_holds_no_formula_and_is_never_overwritten(tmp_path):
    path, systems = tmp_path / "sheet.csv", [lambda phrase: Answer(Status.NO_MATCH, [], [], "r", 0)]
    write_sheet(["=1+1"], systems, path)
    assert path.read_text().splitlines()[1].startswith("'=1+1,none,")
    with pytest.raises(FileExistsError):
        write_sheet(["x"], systems, path)


@pytest.mark.parametrize(
    "text",
    [
        "phrase,place_id,grade,grade\nla,x:1,4,3\nny,x:2,,0\n",
        "\ufeffRatings\r\n\r\nPlace ID;Phrase;Grade A;GRADE B\r\nx:1; la ;4,0;3.0\r\n;;;\r\nx:2;ny;0\r\n",
    ],
)
def test_ratings_as_people_save_them(tmp_path, text):
    (tmp_path / "r.csv").write_bytes(text.encode())
    assert read_ratings([tmp_path / "r.csv"]) == {("la", "x:1"): [4, 3], ("ny", "x:2"): [0]}


@pytest.mark.parametrize(
    ("row", "message"),
    [("la,x,5", "line 2: a grade is"), ("la,x,2.5", "whole number"), (",x,3", "needs a place_id"), ("la,x,", "no rat")],
)
def test_bad_ratings_name_their_cause(tmp_path, row, message):
    (tmp_path / "r.csv").write_text(f"phrase,place_id,grade\n{row}\n")
    with pytest.raises(PlacewiseError, match=message):
        read_ratings([tmp_path / "r.csv"])


def test_a_study_from_sheet_to_statistics(server, placewise, small_home, tmp_path):
    phrases, sheet = tmp_path / "phrases.txt", tmp_path / "sheet.csv"
    phrases.write_text("Mechleen\nCharlreoi\nBelgium\n")
    systems = "--system", "hybrid", "--system", "lexical"
    placewise("eval", "sheet", phrases, sheet, *systems, home=small_home)
    header, *rows = csv.reader(sheet.read_text(encoding="utf-8-sig").splitlines())
    assert sorted(row[0] for row in rows) == ["Charlreoi"] * 2 + ["Mechleen"] * 2
    with sheet.open("w", encoding="utf-8") as file:
        grades = [0 if place_id == "none" else 4 if phrase == "Mechleen" else 3 for phrase, place_id, *_ in rows]
        csv.writer(file).writerows([header, *([*row[:3], grade] for row, grade in zip(rows, grades, strict=True))])

    data = json.loads(placewise("eval", "preference", sheet, *systems, "--json", home=small_home).stdout)
    assert data["grade_at_1"]["means"] == [3.5, 0]
    assert data["sign_test"] == {"wins": 2, "ties": 0, "losses": 0, "p": 0.5}

    server.reply = lambda asked: {"grade": 4 if "Mechleen" in asked.question else 1}
    options = "--url", server.url, "--judge", "j", "--cache", tmp_path / "cache", "--json"
    data = json.loads(placewise("eval", "agreement", sheet, *options, home=small_home).stdout)
    assert (data["items"], data["exact"], data["confusion"][3][1]) == (2, 0.5, 1)
    assert data["weighted_kappa"] == pytest.approx(1 - 2 / 3.5)
