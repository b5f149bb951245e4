"""gpuprof-coverage: adds the kernel lines of a run to the data that `coverage run` left."""

from __future__ import annotations

import argparse
import sys

from ._counts import read_counts
from ._coverage_data import add_counts, summary
from ._imports import warn


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="gpuprof-coverage", description=(__doc__ or "").partition(": ")[2]
    )
    parser.add_argument(
        "profiles", nargs="+", help="the folder that gpuprof-exec --coverage wrote to"
    )
    parser.add_argument(
        "--data-file", help="coverage.py's data, if it is not where its settings say"
    )
    parser.add_argument("--rcfile", default=True, help="coverage.py's settings")
    options = parser.parse_args()
    try:
        import coverage
    except ImportError:
        sys.exit("gpuprof: coverage.py is not installed for this Python")

    try:
        measurement = coverage.Coverage(config_file=options.rcfile)
        if options.data_file:
            measurement.set_option("run:data_file", options.data_file)
        data = coverage.CoverageData(str(measurement.get_option("run:data_file")))
        data.read()
        if not data.measured_files():
            sys.exit(
                f"gpuprof: {data.base_filename()} has no data; 'coverage run' or 'coverage combine' makes it"
            )
        counts = read_counts(options.profiles)
        if counts.failure:
            sys.exit(counts.failure)
        added = add_counts(data, counts, data.has_arcs())
        data.write()
    except (coverage.CoverageException, OSError, SyntaxError) as error:
        sys.exit(f"gpuprof: {error}")
    for line in [*counts.caveats, summary(added)]:
        warn(line)


if __name__ == "__main__":
    main()
