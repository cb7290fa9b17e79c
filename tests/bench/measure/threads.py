"""How loading uses the cores: against simdjson, the release and one thread, and the share that stays serial."""
import subprocess
from pathlib import Path

from .loading import FORMATS, Loading
from .setup import Command
from .table import duration, megabytes

ONE, TWO = "--threads=1", "--threads=2"
MANY_THREADS = 16


def serial_share(loading: Loading, path: Path) -> float:
    """The median over runs of a build with timers around all parallel work; see serial_timers.c."""
    command: Command = [loading.setup.tools / "kernav_with_timers", "summary", ONE, path]
    shares = []
    for _ in range(loading.setup.runs):
        done = subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        whole, serial = map(float, done.stderr.split()[-2:])
        shares.append(serial / whole)
    return sorted(shares)[len(shares) // 2]


def projection(share: float) -> str:
    return f"{MANY_THREADS} cores would give {1 / (share + (1 - share) / MANY_THREADS):.1f} times (a projection)"


def measure_json(loading: Loading, release: Path | None) -> None:
    setup, table = loading.setup, loading.table
    path, packed_path = loading.paths("torch.json")[0], loading.paths("torch.json.gz")[0]
    size = path.stat().st_size
    table.section(f"`summary` of PyTorch JSON on two threads, best runs: {megabytes(size)}, {loading.events(path):,} events")
    two, one, many, simdjson, packed, inflating, *released = setup.measure(
        loading.summary(path, TWO),
        loading.summary(path, ONE),
        loading.summary(path, f"--threads={MANY_THREADS}"),
        ([setup.tools / "simdjson_baseline", path], None),
        loading.summary(packed_path, TWO),
        (["igzip", "-t", packed_path], None),
        *([([release, "summary", "--format=json", TWO, path], None)] if release and release.exists() else []),
    )
    table.ratio("against simdjson", two.best_seconds, simdjson.best_seconds, 0.7)
    if released:
        table.ratio("against the release", two.best_seconds, released[0].best_seconds, 0.7)
    else:
        table.remark("against the release", "skipped: the release's commit is not in this checkout")
    table.speedup("one thread against two", one.best_seconds, two.best_seconds, 1.75)
    share = serial_share(loading, path)
    table.row("the serial share", projection(share), 100 * share, 15, "%")
    measured = f"{duration(packed.best_seconds)} against {duration(inflating.best_seconds)} and {duration(two.best_seconds)}"
    slower = max(inflating.best_seconds, two.best_seconds)
    table.row("gzipped, against the slower of ISA-L alone and the plain file", measured, packed.best_seconds / slower, 1.15)
    memory = f"{megabytes(two.peak_bytes)}; simdjson {megabytes(simdjson.peak_bytes)}"
    table.row("peak memory against the file's size", memory, two.peak_bytes / size, 0.2)
    further = (many.peak_bytes - two.peak_bytes) / (MANY_THREADS - 2) / 1e6
    table.row("memory for each further thread", f"{megabytes(many.peak_bytes)} on {MANY_THREADS}", further, 4, "MB")


def measure_threads(loading: Loading, release: Path | None) -> None:
    measure_json(loading, release)
    loading.table.section("`summary` of other formats: one thread against two, best runs")
    for title, name in FORMATS.items():
        if title != "Nsight Compute":  # it has no events to index
            path = loading.paths(name)[0]
            one, two = loading.setup.measure(loading.summary(path, ONE), loading.summary(path, TWO))
            loading.table.speedup(title, one.best_seconds, two.best_seconds, 1.5)
