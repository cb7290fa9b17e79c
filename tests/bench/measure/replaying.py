"""What waits and replays cost: `path` against `summary`, and a what-if in the viewer."""
import json
import statistics
import tempfile
from pathlib import Path
from typing import IO

from .loading import Loading
from .setup import require_equal
from .table import duration, megabytes
from .viewing import BACKSPACE, ENTER, Viewer

WHAT_IF_MS = 200

# A view, and what to type there for a line of changes.
WHAT_IFS = {
    "the first kernel": ("kernels.table", "W"),
    "the first op": ("ops.table", "W"),
    "two typed changes": ("overview.path", ":what-if 0.5:class=gemm; 2:kind=kernel"),
}


def check_path(output: IO[bytes]) -> None:
    path = json.load(output)
    require_equal("the sum of the path's parts", sum(part["total_ns"] for part in path["parts"]), path["step_ns"])


def leave_answer(viewer: Viewer) -> None:
    """A refusal would be quick too, so the export must hold an estimate."""
    with tempfile.TemporaryDirectory() as directory:
        export = Path(directory, "answer.json")
        viewer.type(f"e{export}{ENTER}{BACKSPACE}")
        answered = export.exists() and json.loads(export.read_text()).get("predicted_step_ns", 0) > 0
        require_equal("whether the what-if gave an estimate", answered, True)


def what_ifs(loading: Loading, path: Path) -> None:
    """The figure is the slowest answer, since the first also prepares the replay."""
    viewer = Viewer(loading.setup, path)
    for work, (view, keys) in WHAT_IFS.items():
        viewer.show(view)
        prompts, answers = [], []
        for _ in range(loading.setup.runs):
            prompts.append(viewer.type(keys).seconds)
            answers.append(viewer.type(ENTER).seconds)
            leave_answer(viewer)
        measured = f"median {duration(statistics.median(answers))}; the prompt {duration(statistics.median(prompts))}"
        loading.table.row(f"the slowest what-if in the viewer: {work}", measured, 1000 * max(answers), WHAT_IF_MS, "ms")
    viewer.close()


def measure_replays(loading: Loading) -> None:
    setup, table = loading.setup, loading.table
    path = loading.paths("torch.json")[0]
    table.section(f"Waits and replays: {megabytes(path.stat().st_size)}, {loading.events(path):,} events")
    summary, critical = setup.measure(
        loading.summary(path),
        ([setup.program, "path", "--format=json", path], check_path),
    )
    table.ratio("`path` against `summary`", critical.seconds, summary.seconds, 2)
    what_ifs(loading, path)
