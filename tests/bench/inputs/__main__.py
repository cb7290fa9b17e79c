"""Makes the benchmark's inputs, each beside a note of its number of events and its right totals.

An input that is in the directory already is kept, so a ready-made PyTorch trace can be linked there by its name.
"""
import argparse
import json
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from . import counters, nsight, rocprof
from .launches import Launches
from .scale import RANK_COUNT, Job, write_names
from .torch_trace import TorchTrace, is_device_work
from .xplane import Profile

Note = dict[str, int]

LOADED_EVENTS = 2_905_000
ALIGNED_KERNELS = 234_400
COUNTED_LAUNCHES = 10_000
NAMED_KERNELS = 1_000_000
DROPPED_SHARE = 0.01
VIEWED_EVENTS = {"large": 10_000_000, "small": 100_000}
XPLANE_TOTALS = ("slice_count", "kernel_count", "hlo_occurrences")

LAUNCH_WRITERS = {
    "perfetto.pftrace": rocprof.write_perfetto,
    "nsight.nsys-rep": nsight.write_report,
    "nsight.sqlite": nsight.write_export,
    "rocprof-csv": rocprof.write_csv,
    "rocprof.db": rocprof.write_rocpd,
}


def output_of(*command: str | Path) -> Any:
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def copies_for(wanted: int, in_one_copy: int) -> int:
    return max(round(wanted / in_one_copy), 1)


def write_gzip(path: Path, source: Path) -> None:
    with path.open("wb") as out:
        subprocess.run(["gzip", "-c", source.resolve()], check=True, stdout=out)


class Maker:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.sides = {"a": TorchTrace(options.trace), "b": TorchTrace(options.other)}
        self.profile = Profile(options.xplane)

    def make(self, name: str, write: Callable[[Path], None], note: Callable[[Path], Note]) -> Path:
        path: Path = self.options.directory / name
        if not path.exists():
            print("making", path, flush=True)
            unfinished = path.with_name("unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.unlink(missing_ok=True)
            write(unfinished)
            unfinished.rename(path)
        note_path = path.with_name(name + ".note")
        if not note_path.exists():
            note_path.write_text(json.dumps(note(path)))
        return path

    def baseline_note(self, path: Path) -> Note:
        note: Note = output_of(self.options.tools / "simdjson_baseline", path)
        return note

    def make_json(self, name: str, event_count: int) -> Path:
        trace = self.sides["a"]
        copies = copies_for(event_count, len(trace.events))
        return self.make(name, partial(trace.tile, copies=copies), self.baseline_note)

    def make_pairs(self, size: str, kernel_count: int) -> None:
        copies = copies_for(kernel_count, len(self.sides["a"].kernels))
        for side, trace in self.sides.items():
            tile = partial(trace.tile, copies=copies, drop=DROPPED_SHARE)
            self.make(f"{size}-pair-{side}.json", tile, self.baseline_note)
            self.make(f"{size}-bare-{side}.json", partial(tile, keep=is_device_work), self.baseline_note)

    def make_xplane(self, size: str, event_count: int) -> None:
        """The right totals are multiples of the source's own, which the tests check."""
        copies = copies_for(event_count, self.profile.event_count)
        once = output_of(self.options.program, "summary", "--format=json", self.options.xplane)
        note = {"events": copies * self.profile.event_count} | {key: copies * (once[key] or 0) for key in XPLANE_TOTALS}
        self.make(f"{size}-xla.xplane.pb", partial(self.profile.tile, copies=copies), lambda _: note)

    def make_launches(self, size: str, event_count: int) -> None:
        launches = Launches(self.sides["a"], event_count)
        note = {
            "events": 2 * launches.count,
            "slice_count": 2 * launches.count,
            "kernel_count": launches.count,
            "kernel_time_ns": launches.kernel_time_ns,
        }
        for name, write in LAUNCH_WRITERS.items():
            self.make(f"{size}-{name}", partial(write, launches=launches), lambda _: note)

    def make_counters(self, size: str, launches: int) -> None:
        """A metric's value is a record of the file, and so counts as an event."""
        note = {
            "events": launches * counters.METRICS,
            "kernel_count": launches,
            "kernel_time_ns": launches * counters.LAUNCH_NS,
        }
        self.make(f"{size}-counters.ncu-rep", partial(counters.write_report, launches=launches), lambda _: note)

    def make_job(self, event_count: int) -> None:
        job = Job()
        copies = copies_for(event_count, RANK_COUNT * len(job.ranks[0].events))

        def note_of_ranks(folder: Path) -> Note:
            notes = [self.baseline_note(path) for path in folder.iterdir()]
            return {key: sum(note[key] for note in notes) for key in notes[0]}

        self.make("large-job", partial(job.write_ranks, copies=copies), note_of_ranks)
        self.make("large-job-as-one.json", partial(job.write_one_file, copies=copies), self.baseline_note)

    def make_names(self, count: int) -> None:
        for side in self.sides:
            self.make(f"large-names-{side}.json", partial(write_names, count=count, side=side), self.baseline_note)

    def make_size(self, size: str, share: float) -> None:
        scale = self.options.scale
        event_count = round(LOADED_EVENTS * share * scale)
        plain = self.make_json(f"{size}-torch.json", event_count)
        self.make(f"{size}-torch.json.gz", partial(write_gzip, source=plain), lambda _: self.baseline_note(plain))
        self.make_pairs(size, round(ALIGNED_KERNELS * share * scale))
        self.make_xplane(size, event_count)
        self.make_launches(size, event_count)
        self.make_counters(size, max(round(COUNTED_LAUNCHES * share * scale), 1))
        self.make_json(f"{size}-viewed.json", round(VIEWED_EVENTS[size] * scale))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--tools", type=Path, required=True, help="the folder of the benchmark's compiled tools")
    parser.add_argument("--trace", type=Path, required=True, help="a PyTorch trace with GPU kernels")
    parser.add_argument("--other", type=Path, required=True, help="a second one, to align with the first")
    parser.add_argument("--xplane", type=Path, required=True)
    parser.add_argument("--scale", type=float, default=1, help="of every input's size")
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)
    maker = Maker(options)
    maker.make_size("small", 0.1)
    maker.make_size("large", 1)
    maker.make_job(round(LOADED_EVENTS * options.scale))
    maker.make_names(round(NAMED_KERNELS * options.scale))


main()
