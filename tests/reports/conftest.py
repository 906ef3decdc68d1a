import re
from html.parser import HTMLParser

import pytest

import econevents as ee


class Page(HTMLParser):
    """A simulation's report, as its reader meets it."""

    def __init__(self, sim, against=None):
        super().__init__()
        self.tags, self.rows, self.sections = [], [], []
        self._words, self._within = [], None
        self.feed(sim.report(sim.path / "report.html", against=against).read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._words).split())
        self.rows = [[" ".join(cell.split()) for cell in row] for row in self.rows]
        self.figures = [attributes["alt"] for tag, attributes in self.tags if tag == "img"]

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "tr":
            self.rows.append([])
        if tag == "td":
            self.rows[-1].append("")
        if tag in ("td", "h2", "style"):
            self._within = tag

    def handle_endtag(self, tag):
        if tag == self._within:
            self._within = None

    def handle_data(self, data):
        if self._within != "style":
            self._words.append(data)
        if self._within == "td":
            self.rows[-1][-1] += data
        if self._within == "h2":
            self.sections.append(data)

    def numbers(self, label):
        """The figures in the first row of a table that begins with `label`."""
        row = next(row for row in self.rows if row and row[0].startswith(label))
        cells = re.sub("[,%]", "", " ".join(row[1:])).replace("\N{MINUS SIGN}", "-").split()
        return [float(cell) for cell in cells if re.fullmatch(r"[-+]?[0-9.]+", cell)]


@pytest.fixture(scope="session")
def read():
    return Page


@pytest.fixture(scope="session")
def exchange():
    return ee.Simulation("exchange", people=30, endowment=1).run("4d")


@pytest.fixture(scope="session")
def town():
    return ee.Simulation("town", map="generated", residents=30).run("2d")
