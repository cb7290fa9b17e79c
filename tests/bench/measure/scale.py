"""A job of many ranks against one file, and comparing traces in which every kernel has a name of its own."""
import json
from pathlib import Path
from typing import IO

from inputs.scale import RANK_COUNT

from .setup import Check, Setup, require_equal
from .table import Table, megabytes

TOTALS = ("kernel_count", "kernel_time_ns")


def right_totals(setup: Setup, paths: dict[str, Path]) -> Check:
    """`paths` has each input under the prefix of its keys in the report."""

    def check(output: IO[bytes]) -> None:
        report = json.load(output)
        for prefix, path in paths.items():
            for key in TOTALS:
                require_equal(f"{key} of {path}", report[prefix + key], setup.note(path)[key])

    return check


def measure_job(setup: Setup, table: Table) -> None:
    paths = [setup.directory / name for name in ("large-job", "large-job-as-one.json")]
    job, one = setup.measure(
        *[([setup.program, "summary", "--format=json", path], right_totals(setup, {"": path})) for path in paths]
    )
    table.ratio(f"`summary` of {RANK_COUNT} ranks, against one file of as many events", job.seconds, one.seconds, 1.3)
    table.remark("their peak memory", f"{megabytes(job.peak_bytes)} against {megabytes(one.peak_bytes)}")


def measure_names(setup: Setup, table: Table) -> None:
    a, b = (setup.directory / f"large-names-{side}.json" for side in "ab")
    checked = right_totals(setup, {"a_": a, "b_": b})
    works = {
        "`compare analyze`": ([setup.program, "compare", "analyze", a, b], None),
        "the same as JSON": ([setup.program, "compare", "analyze", "--format=json", "--limit=20", a, b], checked),
        "`compare align`": ([setup.program, "compare", "align", a, b], None),
    }
    load, *costs = setup.measure(([setup.tools / "load", a, b], None), *works.values())
    names = f"{setup.note(a)['kernel_count']:,} names a side"
    for work, cost in zip(works, costs):
        table.ratio(f"{work}, {names}, against loading both", cost.seconds, load.seconds, 5)
        table.remark("their peak memory", f"{megabytes(cost.peak_bytes)} against {megabytes(load.peak_bytes)}")


def measure_scale(setup: Setup, table: Table) -> None:
    table.section("Many ranks and many names")
    measure_job(setup, table)
    measure_names(setup, table)
