"""What a query costs: a whole run of `kernav sql`, against one that only loads the trace."""
import json
from typing import IO

from .loading import Loading
from .setup import Command, require_equal
from .table import megabytes

GROUPING = """select name, count(*) as calls, sum(duration_ns) as total_ns, sum(kind = 'kernel') as kernels
              from events group by name order by total_ns desc"""
JOIN = """select count(*) as kernels from events k left join events l on l.id = k.launch_id
          where k.kind = 'kernel' and l.name is not ''"""


def measure_queries(loading: Loading) -> None:
    setup, table = loading.setup, loading.table
    path = loading.paths("torch.json")[0]

    def query(text: str) -> Command:
        return [setup.program, "sql", "--format=json", text, path]

    def check(output: IO[bytes]) -> None:
        kernels = sum(row["kernels"] for row in json.load(output)["rows"])
        require_equal("the number of kernels in the result", kernels, setup.note(path)["kernel_count"])

    table.section(f"SQL: {megabytes(path.stat().st_size)}, {loading.events(path):,} events")
    load, grouping, join = setup.measure((query("select 1"), None), (query(GROUPING), check), (query(JOIN), check))
    table.ratio("loading and grouping all events by name, against loading", grouping.seconds, load.seconds, 2)
    table.ratio("loading and joining each kernel to its launch, against loading", join.seconds, load.seconds, 2)
