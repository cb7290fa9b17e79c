"""The programs and inputs to measure, and how a command is timed and checked."""
import json
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

SIZES = ("large", "small")

Command = list[str | Path]
Check = Callable[[IO[bytes]], object]


@dataclass
class Cost:
    seconds: float  # the median
    best_seconds: float
    peak_bytes: int


@dataclass
class Setup:
    directory: Path
    program: Path
    tools: Path
    runs: int

    def note(self, path: Path) -> dict[str, int]:
        """The number of events in an input, and its right totals."""
        note: dict[str, int] = json.loads(path.with_name(path.name + ".note").read_text())
        return note

    def measure(self, *commands: tuple[Command, Check | None]) -> list[Cost]:
        """A first run of each warms the page cache, and gives its peak memory and an output to check.

        The commands then take turns, so that a change in the machine's load falls on all alike."""
        peaks = [peak_bytes(command, check) for command, check in commands]
        rounds = [time_once([command for command, _ in commands]) for _ in range(self.runs)]
        return [Cost(statistics.median(times), min(times), peak) for times, peak in zip(zip(*rounds), peaks)]


def peak_bytes(command: Command, check: Check | None) -> int:
    """Through GNU time, since a child of this process would start out with Python's own peak."""
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as kibibytes:
        timed = ["time", "--format=%M", "--output", kibibytes.name, *command]
        sink = output if check else subprocess.DEVNULL
        done = subprocess.run(timed, stdin=subprocess.DEVNULL, stdout=sink, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            raise SystemExit(f"{shell_words(command)} failed:\n{done.stderr}")
        if check:
            output.seek(0)
            check(output)
        return int(kibibytes.read()) * 1024


def time_once(commands: list[Command]) -> list[float]:
    with tempfile.NamedTemporaryFile() as export:
        hyperfine = ["hyperfine", "--shell=none", "--runs=1", "--style=none", "--export-json", export.name]
        subprocess.run(hyperfine + [shell_words(command) for command in commands], check=True)
        return [result["median"] for result in json.loads(Path(export.name).read_text())["results"]]


def shell_words(command: Command) -> str:
    return shlex.join(str(word) for word in command)


def require_equal(what: str, found: object, right: object) -> None:
    if found != right:
        raise SystemExit(f"{what} is {found}, but should be {right}")
