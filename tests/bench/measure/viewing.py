"""The viewer at 200×50: the time from a key to its finished frame, the time of longer work, and the bytes written."""
import math
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from .setup import SIZES, Setup
from .table import Table, duration

FRAME_MS = 1000 / 60
NOTICEABLE_MS = 1
PAGE_DOWN, PAGE_UP, ENTER, BACKSPACE = "\x04", "\x15", "\r", "\x7f"

TABLE_KEYS = ("j" * 12 + PAGE_DOWN * 3 + "lhkkG" + PAGE_UP + "kkg") * 5
# At each of the zooms from the whole trace down to single kernels: move along and across.
TIMELINE_KEYS = "wdajlhk" * 30 + "]][" * 4 + "s" * 30 + ("G" + PAGE_UP + "g") * 4
# The inspector, from the whole trace in view, where a cell holds thousands of events and a selection millions.
INSPECTOR_KEYS = {
    "a dense cell": "0gjj" + "l." * 40 + "J" * 10 + "K" * 10,
    "a growing selection": "0gjjm" + "." * 80 + "," * 160 + "j" * 12 + "k" * 12 + "J" * 10 + "K" * 10 + "m",
    "the row of layers": "0gj" + "lhlw" * 25,
}
FLAME_KEYS = "jjllh.,wjls0GkKJg}}{0g" * 6
MEMORY_KEYS = "wdallh.," * 20 + "0p" + "jk" * 10

ONE_TRACE_VIEWS = {
    "overview.summary": TABLE_KEYS,
    "overview.steps": TABLE_KEYS,
    "overview.gaps": TABLE_KEYS,
    "overview.path": TABLE_KEYS,
    "timeline": TIMELINE_KEYS,
    "ops.table": TABLE_KEYS,
    "ops.tree": TABLE_KEYS,
    "ops.flame": FLAME_KEYS,
    "ops.charts": TABLE_KEYS,
    "ops.roofline": TABLE_KEYS,
    "kernels.table": TABLE_KEYS,
    "kernels.events": TABLE_KEYS,
    "layers.stack": TABLE_KEYS,
    "memory.live": MEMORY_KEYS,
}
TWO_TRACE_VIEWS = {
    "ops.flame": FLAME_KEYS,
    "compare.sequence": TABLE_KEYS,
    "compare.differences": TABLE_KEYS,
    "compare.timelines": TIMELINE_KEYS,
}

# A view, what to type there, and what takes it back.
LONGER_WORK = {
    "filter by name, Kernels": ("kernels.table", "fgemm|elementwise" + ENTER, "F"),
    "filter by duration, Kernels": ("kernels.table", "fdur>20us" + ENTER, "F"),
    "filter by an ancestor, Ops": ("ops.table", "funder~linear" + ENTER, "F"),
    "filter by name, Overview": ("overview.summary", "fgemm|elementwise" + ENTER, "F"),
    "filter by name, Timeline": ("timeline", "fgemm|elementwise" + ENTER, "F"),
    "filter by an argument, all events": ("kernels.events", "farg.correlation>1000" + ENTER, "F"),
    "search without a match, Timeline": ("timeline", "/no such name" + ENTER, "/" + ENTER),
    "search without a match, all events": ("kernels.events", "/no such name" + ENTER, "/" + ENTER),
    "sort by duration, all events": ("kernels.events", ":sort -duration" + ENTER, ":sort start" + ENTER),
    "sort by name, all events": ("kernels.events", ":sort name" + ENTER, ":sort start" + ENTER),
}
INTERRUPTED_WORK = "filter by an argument, all events"


@dataclass
class Answer:
    seconds: float
    bytes_written: int
    cpu_seconds: float


class Viewer:
    """The real program, driven through typist.c."""

    def __init__(self, setup: Setup, *traces: Path) -> None:
        command = [setup.tools / "typist", *traces]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.load_seconds = self._answer().seconds

    def _answer(self) -> Answer:
        assert self.process.stdout
        words = self.process.stdout.readline().split()
        if not words:
            raise SystemExit("the viewer has ended")
        return Answer(int(words[0]) / 1e9, int(words[1]), int(words[2]) / 1e9)

    def _command(self, line: str) -> Answer:
        assert self.process.stdin
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        return self._answer()

    def type(self, keys: str) -> Answer:
        return self._command("t" + keys)

    def send(self, keys: str) -> None:
        self._command("s" + keys)

    def rest(self) -> Answer:
        return self._command("r")

    def show(self, view: str) -> Answer:
        return self.type(f":view {view}{ENTER}")

    def frame_p99(self, keys: str) -> float:
        times = sorted(self.type(key).seconds for key in keys)
        return times[math.ceil(0.99 * len(times)) - 1]

    def close(self) -> None:
        self.process.communicate()


def frames(table: Table, large: Viewer, small: Viewer, views: dict[str, str], aside: str = "") -> None:
    for view, keys in views.items():
        opening = large.show(view).seconds
        small.show(view)
        slow, quick = large.frame_p99(keys), small.frame_p99(keys)
        limit_ms = min(FRAME_MS, max(2000 * quick, NOTICEABLE_MS))
        measured = f"{duration(quick)} on the small input; first opens in {duration(opening)}"
        table.row(view + aside, measured, 1000 * slow, limit_ms, "ms")


def longer_work(setup: Setup, table: Table, viewer: Viewer) -> None:
    def once(keys: str, undo: str) -> float:
        seconds = viewer.type(keys).seconds
        viewer.type(undo)
        return seconds

    table.section(f"Longer work, against the load time of {duration(viewer.load_seconds)}")
    for work, (view, keys, undo) in LONGER_WORK.items():
        viewer.show(view)
        seconds = statistics.median(once(keys, undo) for _ in range(setup.runs))
        table.row(work, duration(seconds), seconds / viewer.load_seconds, 0.1)
    view, keys, undo = LONGER_WORK[INTERRUPTED_WORK]
    viewer.show(view)
    viewer.send(keys)
    time.sleep(0.3)  # until the job is on the screen: earlier keys count as typed ahead
    table.remark("a key interrupts a filter", f"the viewer is idle {duration(viewer.type(BACKSPACE).seconds)} later")
    viewer.type(undo)


def slow_link(table: Table, viewer: Viewer) -> None:
    table.section("Over a slow link")
    for view in ("kernels.table", "kernels.events", "ops.table"):
        viewer.show(view)
        viewer.type("g")
        written = [viewer.type(key).bytes_written for key in "j" * 15 + "k" * 15]
        table.row(f"a cursor move in {view}", f"median {statistics.median(written):.0f} B", max(written), 1000, "B")
    viewer.show("timeline")
    viewer.type("0" + "w" * 12)
    one = max(viewer.type("d").bytes_written for _ in range(10))
    held = viewer.type("d" * 200).bytes_written
    table.row("200 held keys against one, in bytes", f"{held:,} B against {one:,} B", held / one, 2)
    resting = viewer.rest()
    table.row("CPU time while idle, and so output", duration(resting.seconds), 1000 * resting.cpu_seconds, 0, "ms")


def measure_viewer(setup: Setup, table: Table) -> None:
    def open_both(*names: str) -> list[Viewer]:
        return [Viewer(setup, *(setup.directory / f"{size}-{name}" for name in names)) for size in SIZES]

    def events(name: str) -> str:
        return " against ".join(f"{setup.note(setup.directory / f'{size}-{name}')['events']:,}" for size in SIZES)

    with (setup.directory / "large-viewed.json").open("rb") as trace:
        while trace.read(2**20):  # into the page cache, or a slow load would flatter the other figures
            pass
    large, small = open_both("viewed.json")
    table.section(f"Key to finished frame, 99th percentile: {events('viewed.json')} events")
    frames(table, large, small, ONE_TRACE_VIEWS)
    for state, keys in INSPECTOR_KEYS.items():
        frames(table, large, small, {"timeline": keys}, f", inspecting {state}")
    for viewer in (large, small):
        viewer.type("2!0")
    frames(table, large, small, {"timeline": TIMELINE_KEYS + "(" * 20}, ", with the critical path")
    large.type("!")
    small.close()
    longer_work(setup, table, large)
    slow_link(table, large)
    large.close()

    large, small = open_both("pair-a.json", "pair-b.json")
    table.section(f"The same in Compare: {events('pair-a.json')} events a side")
    frames(table, large, small, TWO_TRACE_VIEWS)
    large.close()
    small.close()
