import json
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest

from placewise.cases import Case
from placewise.places import Place, PlaceType
from placewise.release.home import Home
from placewise.standardize.query import Answer, Match, Status
from placewise.standardize.standardizer import Standardizer
from placewise_indexer.inputs import Inputs
from placewise_trainer.evaluation.bootstrap import Interval
from placewise_trainer.evaluation.comparison import kind_of_change
from placewise_trainer.evaluation.plots import Bars, Lines
from placewise_trainer.evaluation.report import WORST_CASES, Report, Table
from placewise_trainer.evaluation.standardize import Outcome

GHENT, NAMUR = "geonames:2797656", "geonames:2790471"
MARKUP = '"></title><script>[bold]&amp;'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= set(dict(attrs))

    def handle_data(self, data):
        self.texts.append(data)


def test_users_text_stays_text(tmp_path, capsys):
    text = f"{MARKUP}\x1b"
    table = Table(text, [text, "figure"], [[text, Interval(0.5, 0.25, 0.75)]])
    plots = [Bars(text, {text: {text: 0.5, "unknown": None}}), Lines(text, text, text, {text: [(0, 1)]})]
    report = Report(text, {}, [table], plots, notes=[text])
    report.write_html(tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert page.texts.count(f"{MARKUP} ") == 13
    assert "script" not in page.tags and page.attributes.isdisjoint({"src", "href"})
    report.print()
    printed = capsys.readouterr().out
    assert (printed.count(MARKUP), "\x1b" in printed) == (4, False)
    assert "0.500 (0.250 to 0.750)" in printed


def test_the_page_shows_the_first_of_the_worst_cases(tmp_path):
    Report("", {}, [], worst=Table("Worst", ["n"], [[n] for n in range(99)])).write_html(tmp_path / "new/page.html")
    page = Page(tmp_path / "new/page.html")
    assert page.tags.count("td") == WORST_CASES
    assert "Worst (50 of 99)" in page.texts


def test_eval_standardize(placewise, small_home, json_lines, tmp_path):
    file = json_lines({"query": "Ghent", "accept": [GHENT]}, {"query": "Ghent, Belgium", "accept": [], "slice": "none"})
    run = placewise("eval", "standardize", file, "--json", "--html", tmp_path / "page.html", home=small_home)
    data = json.loads(run.stdout)
    assert data["all"]["top_1"] == 0.5
    assert data["files"][str(file)]["slices"]["none"]["top_1"] == 0
    assert "Ghent, Belgium" in Page(tmp_path / "page.html").texts


def test_html_without_a_name_does_not_overwrite_an_input(placewise, small_home, json_lines):
    file = json_lines({"query": "Ghent", "accept": [GHENT]})
    assert placewise("eval", "standardize", "--html", file, file, home=small_home).returncode == 2
    assert json.loads(file.read_text())["query"] == "Ghent"


def test_eval_metros(placewise, small_home, tmp_path):
    places = Standardizer.open(Home(small_home).current()).places
    members = places.members_of(places.metros[places.row_of(GHENT)])
    core = places.place(members[0])
    file = tmp_path / "metros.csv"
    file.write_bytes(
        f"\ufeffOur metros\r\nPlace ID;Metro\r\n\r\n{core.id.removeprefix('geonames:')}.0;Core\r\n".encode()
    )
    ours = sum(places.place(row).population for row in members)
    data = json.loads(placewise("eval", "metros", file, "--json", home=small_home).stdout)
    assert data["metros"] == {"Core": round(2 * core.population / (core.population + ours), 3)}
    assert data["mean_f1"] < 1


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("A", "B", "broken"),
        ("A", "", "broken"),
        ("B", "A", "fixed"),
        ("BA", "Ba", "filter lost"),
        ("Ab", "AB", "filter widened"),
        ("B", "C", "changed"),
        ("Ab", "Ac", None),
    ],
)
def test_kinds_of_change(old, new, kind):
    """A letter is a match, and a capital one is in the filter. Only A is accepted."""

    def outcome(letters):
        matches = [Match(Place(each, "", "", PlaceType.CITY, None, (), "", 0), 0.5) for each in letters.upper()]
        return Outcome(Case("", ["A"]), Answer(Status.MATCHED, matches, [*filter(str.isupper, letters)], "r", 0))

    assert kind_of_change(outcome(old), outcome(new)) == kind


def test_comparing_releases_needs_no_training_library(placewise, small_home, refresh_small, json_lines, tmp_path):
    home, aliases = shutil.copytree(small_home, tmp_path / "home"), tmp_path / "aliases.tsv"
    first = Home(home).current().name
    aliases.write_text(f"{GHENT}\tGent\tnick=Stroppenstad\n")
    refresh_small(home, Inputs(aliases=[aliases]))
    file = json_lines({"query": "Stroppenstad", "accept": [GHENT]}, {"query": "Namur", "accept": [NAMUR]})
    blocked = "import sys, placewise_app.cli as c; sys.modules.update(dict.fromkeys(c._EXTRAS)); c.main()"
    command = [sys.executable, "-c", blocked, "eval", "compare", file, "--home", home, "--old", first, "--json"]
    forward = subprocess.run(command, capture_output=True, check=True)
    assert [(each["kind"], each["query"]) for each in json.loads(forward.stdout)["changes"]] == [
        ("fixed", "Stroppenstad")
    ]
    back = "eval", "compare", file, "--old", "current", "--new", small_home
    run = placewise(*back, home=home)
    assert (run.returncode, "broken" in run.stdout, "Failed: 1 regressed" in run.stdout) == (3, True, True)
    assert placewise(*back, "--allow", "1", home=home).returncode == 0
    assert first in placewise("eval", "compare", file, "--old", "missing", home=home).stderr
