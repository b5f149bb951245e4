"""Usage: formats_agree.py STEM

Checks that STEM.txt, .info, .xml and .html have the same lines and branches, that each total is the
sum of its own format's lines, and that the XML has the form that Cobertura's DTD asks for.
"""

import os
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

RATES = {"line-rate", "branch-rate", "complexity"}
SUMS = {"lines-covered", "lines-valid", "branches-covered", "branches-valid"}
# Each element's children, as a pattern, and its required and optional attributes.
COBERTURA = {
    "coverage": ("(sources )?packages ", RATES | SUMS | {"version", "timestamp"}, set()),
    "sources": ("(source )*", set(), set()),
    "source": ("", set(), set()),
    "packages": ("(package )*", set(), set()),
    "package": ("classes ", RATES | {"name"}, set()),
    "classes": ("(class )*", set(), set()),
    "class": ("methods lines ", RATES | {"name", "filename"}, set()),
    "methods": ("", set(), set()),
    "lines": ("(line )*", set(), set()),
    "line": ("", {"number", "hits"}, {"branch", "condition-coverage"}),
}


def tally(lines):
    """Covered and all lines, and branches, of a list of (count, taken branches, branches)."""
    return [
        sum(line[0] > 0 for line in lines),
        len(lines),
        sum(line[1] for line in lines),
        sum(line[2] for line in lines),
    ]


def read_lcov(path):
    files = {}
    for record in Path(path).read_text().split("end_of_record\n")[:-1]:
        lines = {int(n): [int(c), 0, 0] for n, c in re.findall(r"^DA:(\d+),(\d+)$", record, re.MULTILINE)}
        for number, taken in re.findall(r"^BRDA:(\d+),\d+,\d+,(.*)$", record, re.MULTILINE):
            lines[int(number)][1] += taken not in ("-", "0")
            lines[int(number)][2] += 1
        sums = dict(re.findall(r"^([A-Z]+):(\d+)$", record, re.MULTILINE))
        assert tally(lines.values()) == [int(sums[key]) for key in ("LH", "LF", "BRH", "BRF")]
        calls = re.findall(r"^FNDA:(\d+),", record, re.MULTILINE)
        assert [len(calls), len(calls) - calls.count("0")] == [int(sums["FNF"]), int(sums["FNH"])]
        files[os.path.abspath(re.match(r"SF:(.*)", record)[1])] = lines
    return files


def check_rates(element, lines):
    covered, total, taken, branches = tally(lines)
    assert abs(float(element.get("line-rate")) - (covered / total if total else 1)) <= 1e-4
    assert abs(float(element.get("branch-rate")) - (taken / branches if branches else 1)) <= 1e-4


def cobertura_line(line):
    fraction = re.search(r"(\d+)/(\d+)", line.get("condition-coverage", "0/0"))
    return [int(line.get("hits")), int(fraction[1]), int(fraction[2])]


def read_cobertura(path):
    root = ElementTree.parse(path).getroot()
    for element in root.iter():
        children, required, optional = COBERTURA[element.tag]
        assert re.fullmatch(children, "".join(child.tag + " " for child in element)), element
        assert required <= set(element.attrib) <= required | optional, element.attrib
        if "line-rate" in required:
            check_rates(element, [cobertura_line(line) for line in element.iter("line")])
    keys = ("lines-covered", "lines-valid", "branches-covered", "branches-valid")
    assert tally(list(map(cobertura_line, root.iter("line")))) == [int(root.get(k)) for k in keys]
    return {
        os.path.join(root.findtext("sources/source"), file.get("filename")): {
            int(line.get("number")): cobertura_line(line) for line in file.iter("line")
        }
        for file in root.iter("class")
    }


def html_totals(page):
    fractions = dict(re.findall(r'<dt>(\w+)</dt>.*?"fraction">(\d+/\d+)', page))
    return [int(n) for key in ("Lines", "Branches") for n in fractions.get(key, "0/0").split("/")]


def check_page(path, lines):
    page = Path(path).read_text()
    shown = {}
    for number, kind, row in re.findall(r'<tr id="L(\d+)" class="(\w+)">(.*)', page):
        fraction = re.search(r'class="branches"[^>]*>(\d+)/(\d+)', row) or [0, 0, 0]
        if kind in ("covered", "partial", "missed"):
            shown[int(number)] = [kind != "missed", int(fraction[1]), int(fraction[2])]
    assert shown == {number: [line[0] > 0, *line[1:]] for number, line in lines.items()}, path
    assert html_totals(page) == tally(lines.values()), path


def text_totals(path):
    total = re.search(r"^Total (.*)", Path(path).read_text(), re.MULTILINE)[1]
    lines, _, branches = re.findall(r"(\d+)/(\d+)|-", total)[:3]
    return [int(number or 0) for number in lines + branches]


def main(stem):
    files = read_lcov(stem + ".info")
    totals = tally([line for lines in files.values() for line in lines.values()])
    assert read_cobertura(stem + ".xml") == files
    assert text_totals(stem + ".txt") == totals
    assert html_totals(Path(stem + ".html/index.html").read_text()) == totals
    for path, lines in files.items():
        check_page(f"{stem}.html/coverage{path}.html", lines)


main(sys.argv[1])
