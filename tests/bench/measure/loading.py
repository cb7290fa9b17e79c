"""Opening and aligning traces: each work at its full size against its baseline, and against a tenth of itself."""
import csv
import io
import json
import subprocess
from pathlib import Path
from typing import IO

from .setup import SIZES, Check, Command, Cost, Setup, require_equal
from .table import Table, duration, megabytes

FORMATS = {
    "XPlane": "xla.xplane.pb",
    "Perfetto": "perfetto.pftrace",
    "Nsight report": "nsight.nsys-rep",
    "Nsight SQLite": "nsight.sqlite",
    "Nsight Compute": "counters.ncu-rep",
    "rocprof CSV": "rocprof-csv",
    "rocprof SQLite": "rocprof.db",
}
ONE_THREAD = "--threads=1"


class Loading:
    def __init__(self, setup: Setup, table: Table) -> None:
        self.setup = setup
        self.table = table
        self.scaled: dict[str, tuple[Cost, Cost, float]] = {}

    def paths(self, name: str) -> list[Path]:
        return [self.setup.directory / f"{size}-{name}" for size in SIZES]

    def events(self, path: Path) -> int:
        return self.setup.note(path)["events"]

    def keep_scaling(self, work: str, large: Cost, small: Cost, name: str) -> None:
        large_events, small_events = map(self.events, self.paths(name))
        self.scaled[work] = large, small, large_events / small_events

    def summary(self, path: Path, *options: str) -> tuple[Command, Check]:
        def check(output: IO[bytes]) -> None:
            summary = json.load(output)
            for key, right in self.setup.note(path).items():
                if key != "events":
                    require_equal(f"{key} of {path}", summary[key] or 0, right)

        return [self.setup.program, "summary", "--format=json", *options, path], check

    def layers(self, path: Path) -> tuple[Command, Check]:
        def check(output: IO[bytes]) -> None:
            layers = json.load(output)
            require_equal(f"the parts of {path}", sum(row["total_ns"] for row in layers["rows"]), layers["total_ns"])

        return [self.setup.program, "layers", "--format=json", path], check

    def torch(self) -> None:
        (path, small_path), (packed_path, small_packed_path) = self.paths("torch.json"), self.paths("torch.json.gz")
        size = path.stat().st_size
        self.table.section(f"PyTorch JSON: {megabytes(size)}, {self.events(path):,} events")
        plain, packed, small, small_packed, layers = self.setup.measure(
            self.summary(path),
            self.summary(packed_path),
            self.summary(small_path),
            self.summary(small_packed_path),
            self.layers(path),
        )
        self.table.ratio("`layers` against `summary`", layers.seconds, plain.seconds, 2)
        self.keep_scaling("PyTorch JSON", plain, small, "torch.json")
        self.keep_scaling("gzipped", packed, small_packed, "torch.json")

        viewer = self.setup.tools / "typist"
        other, small_other = self.paths("pair-a.json")
        both = "--threads=2", "--view=overview"  # as one trace opens; two would start by being aligned
        one, two, small_two = self.setup.measure(
            ([viewer, path, ONE_THREAD], None),
            ([viewer, path, other, *both], None),
            ([viewer, small_path, small_other, *both], None),
        )
        self.table.ratio("the viewer on two traces against one, a thread each", two.seconds, one.seconds, 1.3)
        self.keep_scaling("two traces", two, small_two, "torch.json")

    def other_format(self, title: str, name: str) -> None:
        (path, small_path), (json_path, _) = self.paths(name), self.paths("torch.json")
        is_sqlite = "SQLite" in title
        large, small, reference, *scan = self.setup.measure(
            self.summary(path, ONE_THREAD),
            self.summary(small_path, ONE_THREAD),
            self.summary(json_path, ONE_THREAD),
            *[([self.setup.tools / "sqlite_baseline", path], None)] * is_sqlite,
        )
        events = self.events(path)
        each = (large.seconds - sum(cost.seconds for cost in scan)) / events
        json_each = reference.seconds / self.events(json_path)
        measured = f"{duration(large.seconds)} for {events:,}" + "".join(f", scan {duration(s.seconds)}" for s in scan)
        self.table.row(f"{title}: time against JSON", measured, each / json_each, 1.5)
        arguments = int(subprocess.run([self.setup.tools / "load", path], check=True, stdout=subprocess.PIPE).stdout)
        measured = f"{megabytes(large.peak_bytes)}, {megabytes(arguments)} of it arguments"
        self.table.row(f"{title}: memory", measured, (large.peak_bytes - arguments) / events, 100, "B")
        self.keep_scaling(title, large, small, name)

    def other_formats(self) -> None:
        self.table.section("Other formats: `summary` with one thread, for each event")
        for title, name in FORMATS.items():
            self.other_format(title, name)

    def check_alignment(self, a: Path, b: Path) -> None:
        """Each kernel is in one row, so the rows add up to each side's kernel time."""
        command: Command = [self.setup.program, "compare", "align", "--format=csv", "--columns=a_ns,b_ns", a, b]
        sums = {"a_ns": 0, "b_ns": 0}
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert process.stdout
            for row in csv.DictReader(io.TextIOWrapper(process.stdout)):
                sums = {key: total + int(row[key] or 0) for key, total in sums.items()}
        for path, total in zip((a, b), sums.values()):
            require_equal(f"the aligned time of {path}", total, self.setup.note(path)["kernel_time_ns"])

    def alignment(self) -> None:
        counts = (f"{self.setup.note(self.paths(f'pair-{side}.json')[0])['kernel_count']:,}" for side in "ab")
        self.table.section(f"`compare align`: {' and '.join(counts)} kernels, 1% dropped at random")
        for title, name in {"whole traces": "pair", "no steps or host side": "bare"}.items():
            (a, small_a), (b, small_b) = self.paths(f"{name}-a.json"), self.paths(f"{name}-b.json")
            self.check_alignment(a, b)
            large, small, load = self.setup.measure(
                ([self.setup.program, "compare", "align", a, b], None),
                ([self.setup.program, "compare", "align", small_a, small_b], None),
                ([self.setup.tools / "load", a, b], None),
            )
            self.table.ratio(f"{title}, against loading both", large.seconds, load.seconds, 2)
            self.keep_scaling(f"alignment, {title}", large, small, f"{name}-a.json")

    def scaling(self) -> None:
        """Whole copies seldom give exactly ten times the events, so the limits are scaled to the true factor."""
        self.table.section("Ten times the events")
        for work, (large, small, factor) in self.scaled.items():
            self.table.ratio(f"{work}: time", large.seconds, small.seconds, 1.2 * factor)
            measured = f"{megabytes(large.peak_bytes)} against {megabytes(small.peak_bytes)}"
            self.table.row(f"{work}: memory", measured, large.peak_bytes / small.peak_bytes, 1.1 * factor)
