import csv
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from placewise.errors import PlacewiseError
from placewise_app.backfill.delimited import Delimited
from placewise_app.backfill.tags import Tags

BOSTON, PARIS_TX = "geonames:4930956", "geonames:4717560"
ADDED = [f"place_{field}" for field in Tags._fields]
IDS = {"Boston, MA": BOSTON, " boston\nma ": BOSTON, "Köln": "geonames:2886242", "": "", "007": ""}
CELLS = st.sampled_from(["NA", "007", "1e400", "=1+1", ""]) | st.text('ab ,;|\t"\r\n\0é\u2028', max_size=5)


def rows_of(text, separator=","):
    return list(csv.reader(StringIO(text.removeprefix("\ufeff"), newline=""), delimiter=separator))


@settings(max_examples=60)
@given(
    rows=st.lists(st.none() | st.tuples(CELLS, st.sampled_from(list(IDS)), st.lists(CELLS, max_size=4)), max_size=6),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from(["", "\ufeff", "\ufeffStaff, by location\n\n"]),
    ends_last_line=st.booleans(),
)
def test_every_byte_stays_and_the_tags_line_up(filled, rows, separator, quoting, end, above, ends_last_line):
    def written(cells):
        text = StringIO()
        csv.writer(text, delimiter=separator, quoting=quoting).writerow(cells)
        return text.getvalue().removesuffix("\r\n")

    table = [["", "Location", "n", "n"], *([row[0], row[1], *row[2]] if row else [] for row in rows), ["1", "Köln"]]
    above = above.replace(", by location", " list") if separator == "," else above
    ends = [end] * (len(table) - 1) + [end * ends_last_line]
    result = filled(above + "".join(written(cells) + each for cells, each in zip(table, ends, strict=True)))

    read, width = rows_of(result.removeprefix(above), separator), max(map(len, table))
    assert read[0][width:] == ADDED
    assert [cells[width] for cells in read[1:] if cells] == [IDS[cells[1]] for cells in table[1:] if cells]
    added = [
        separator * (width - len(cells) + 1) + _minimal(got[width:], separator) if cells else ""
        for cells, got in zip(table, read, strict=True)
    ]
    assert result == above + "".join(map("".join, zip(map(written, table), added, ends, strict=True)))


def _minimal(cells, separator):
    return separator.join(f'"{cell}"' if separator in cell else cell for cell in cells)


def test_the_added_columns_for_each_kind_of_cell(filled):
    phrases = ["Paris TX", "Springfield", "Seattle / Munich", "Remote", " ", "-12.5", "x" * 200_000]
    result = filled("n,location\n" + "".join(f"1,{phrase}\n" for phrase in phrases) + "short\n")
    rows = list(csv.DictReader(StringIO(result)))
    statuses = ["matched", "ambiguous", "matched", "no_match", "empty", "numeric", "too_long", "empty"]
    assert [row["place_status"] for row in rows] == statuses
    paris, springfield, both = rows[:3]
    assert (paris["place_id"], paris["place_name"], paris["place_other_ids"]) == (PARIS_TX, "Paris", "")
    assert paris["place_ancestor_ids"].endswith("|geonames:4736286|geonames:6252001|geonames:6255149")
    assert float(springfield["place_confidence"]) < 0.7 < float(paris["place_confidence"])
    assert "geonames:4409896" in [springfield["place_id"], *springfield["place_other_ids"].split("|")]
    assert {both["place_id"], both["place_other_ids"]} == {"geonames:5809844", "geonames:2867714"}
    around = f"{both['place_ancestor_ids']}|{both['place_other_ancestor_ids']}".split("|")
    assert {"geonames:6252001", "geonames:2921044"} <= set(around)


def test_a_second_run_adds_its_own_columns(filled):
    once = filled("location,Place_ID\nBoston MA,mine\n")
    header, row = rows_of(filled(once))
    assert [rows_of(once)[0], rows_of(once)[1]] == [header[:10], row[:10]]
    assert (header[2], row[2], header[10], row[10]) == ("place2_id", BOSTON, "place3_id", BOSTON)


@pytest.mark.parametrize(
    ("text", "suffix", "separator"),
    [
        ("location\nParis, TX\n", ".csv", ";"),
        ('location\n"Paris, TX"\n', ".csv", ","),
        ("sep=;\nn;location\n1;Paris, TX\n", ".csv", ";"),
        ("Report,,\nMade by,Finance,\n,,\nn,location,x\n1,Paris TX,\n", ".csv", ","),
        ('n, location\n1, "Paris, TX"\n', ".csv", ","),
        ('n,location\n"Big" Al,Paris TX\n', ".csv", ","),
        ('n\tlocation\n"open\tBoston\n2\tParis, TX\n', ".tsv", "\t"),
        ("kind,location\nlocation,Paris TX\n", ".txt", ","),
    ],
)
def test_files_as_people_save_them(filled, text, suffix, separator):
    assert f"{separator}{PARIS_TX}{separator}Paris{separator}" in filled(text, suffix).splitlines()[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("Staff\nname;town\n", "no column 'location'; it has name, town"),
        ("location,n,location\n", "columns 1 and 3"),
        ("n,kind\n1,location\n", "line 1 or line 2"),
        ("Location,\nn,location\n", "line 1 or line 2"),
        ('n,location\n1,"Boston\n2,"Paris"\n', "line 2: a quote"),
        ('n,location\n1,Paris\n2,"Boston', "line 3: a quote"),
        ('n,"location\n1,Paris\n', "line 1: a quote"),
        ("location\na,b;c|d\te\n", "one heading"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(filled, text, message):
    with pytest.raises(PlacewiseError, match=message):
        filled(text)


def test_a_row_wider_than_the_header_is_pointed_out(fill, tmp_path):
    (tmp_path / "a.csv").write_text("name,location\nAl,Paris\nSmith, Bo,Paris\n")
    assert "Line 3 is the first with more cells" in str(fill(tmp_path / "a.csv"))


def test_added_text_never_runs_as_a_formula(tmp_path):
    (tmp_path / "a.csv").write_text("n,location\n")
    tags = Tags("1042", "=cmd()", " @SUM(1), x", ["-1+1", "2"], "matched", 0.5, ["+a"])
    cells = rows_of(Delimited(tmp_path / "a.csv", "location").encode(ADDED, tags))[0]
    assert cells == ["1042", "'=cmd()", "' @SUM(1), x", "'-1+1|2", "matched", "0.5", "'+a", ""]
