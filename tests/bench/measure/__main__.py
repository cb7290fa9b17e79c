"""Measures kernav on the inputs that were made for it, and prints each figure beside its limit.

A wrong total ends the run with an error; a missed limit does not, as timing depends on the machine.
"""
import argparse
import os
from functools import partial
from pathlib import Path

from .hlo import measure_hlo
from .loading import Loading
from .querying import measure_queries
from .replaying import measure_replays
from .scale import measure_scale
from .setup import Setup
from .table import Table, hardware
from .threads import measure_threads
from .viewing import measure_viewer

PARTS = ("threads", "json", "formats", "align", "hlo", "viewer", "path", "sql", "scale")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--tools", type=Path, required=True, help="the folder of the benchmark's compiled tools")
    parser.add_argument("--release", type=Path, help="the released program, to time `summary` against")
    parser.add_argument("--runs", type=int, default=5, help="to take each median of")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    os.environ["KERNAV"] = str(options.program)

    setup = Setup(options.directory, options.program, options.tools, options.runs)
    table = Table()
    loading = Loading(setup, table)
    viewer = partial(measure_viewer, setup, table)
    replays = partial(measure_replays, loading)
    hlo = partial(measure_hlo, setup, table)
    threads = partial(measure_threads, loading, options.release)
    queries = partial(measure_queries, loading)
    scale = partial(measure_scale, setup, table)
    works = (threads, loading.torch, loading.other_formats, loading.alignment, hlo, viewer, replays, queries, scale)
    parts = dict(zip(PARTS, works))
    print(f"{hardware()}. Medians of {setup.runs}, with the inputs in the page cache.")
    for part in options.only:
        parts[part]()
    if loading.scaled:
        loading.scaling()
    print(f"\nAll totals are right. Limits missed: {table.missed}.")


main()
