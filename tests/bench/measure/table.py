"""The table of results: each figure beside its limit."""
import os
import platform
import re
from pathlib import Path


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory / 2**30:.0f} GiB of memory, {platform.system()} {platform.release()}"
    )


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.995 else f"{seconds * 1000:.3g} ms"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def verdict(holds: bool) -> str:
    return "yes" if holds else "**no**"


class Table:
    """Prints Markdown, a row as soon as it is known."""

    def __init__(self) -> None:
        self.missed = 0

    def section(self, title: str) -> None:
        print(f"\n### {title}\n\n| Work | Measured | Figure | Limit | Holds |\n|---|---|--:|--:|---|", flush=True)

    def row(self, work: str, measured: str, figure: float, limit: float, unit: str = "×") -> None:
        self.missed += figure > limit
        holds = verdict(figure <= limit)
        print(f"| {work} | {measured} | {figure:.3g} {unit} | {limit:.4g} {unit} | {holds} |", flush=True)

    def ratio(self, work: str, seconds: float, baseline_seconds: float, limit: float) -> None:
        self.row(work, f"{duration(seconds)} against {duration(baseline_seconds)}", seconds / baseline_seconds, limit)

    def speedup(self, work: str, slow_seconds: float, seconds: float, least: float) -> None:
        figure = slow_seconds / seconds
        self.missed += figure < least
        measured = f"{duration(slow_seconds)} against {duration(seconds)}"
        print(f"| {work} | {measured} | {figure:.3g} × | at least {least:.4g} × | {verdict(figure >= least)} |", flush=True)

    def remark(self, work: str, measured: str) -> None:
        print(f"| {work} | {measured} | | | |", flush=True)
