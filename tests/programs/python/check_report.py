"""check_report.py REPORT.json SOURCE: coverage.py's report has what the source's comments state."""

import json
import re
import sys
from pathlib import Path

report = json.loads(Path(sys.argv[1]).read_text())["files"][sys.argv[2]]
lines = list(enumerate(Path(sys.argv[2]).read_text().splitlines(), 1))
missed = [number for number, text in lines if re.search(r"# runs 0\b", text)]
assert missed and report["missing_lines"] == missed, (report["missing_lines"], missed)
if "missing_branches" in report:
    found = [source for source, _ in report["missing_branches"] if source not in missed]
    stated = [number for number, text in lines if text.endswith(", half")]
    assert found == stated, (report["missing_branches"], stated)
