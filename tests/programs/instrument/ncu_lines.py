"""ncu_lines.py FILE: from ncu's source page as CSV, prints each line of FILE and its count.

Within a kernel a line counts as most of its instructions do: the assembler also gives a line the
point where lanes meet again after it. Kernels add up.
"""
import collections
import csv
import sys

seen = collections.defaultdict(list)
column = kernel = line = None
wanted = False
for row in filter(None, csv.reader(sys.stdin)):
    if row[0] in ("File Path", "File Name"):
        wanted = row[1].endswith(sys.argv[1])
    elif row[0] in ("Kernel Name", "Function Name"):
        kernel = row[1]
    elif "Thread Instructions Executed" in row:
        column = row.index("Thread Instructions Executed")
    elif row[0].isdigit():
        line = int(row[0])
    elif wanted and column and len(row) > column and row[column].isdigit():
        seen[kernel, line].append(int(row[column]))

totals = collections.Counter()
for (_, line), counts in seen.items():
    totals[line] += max(counts, key=counts.count)
for line in sorted(totals):
    print(line, totals[line])
