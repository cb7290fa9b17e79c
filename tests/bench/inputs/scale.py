"""Synthetic inputs that are large in another way than their events: many ranks, and many distinct kernel names."""
import random
from pathlib import Path

from .torch_trace import TorchTrace

JOB_SOURCE = Path("samples/gpu/synthetic-job")
RANK_COUNT = 256
RENAMED_SHARE = 0.5
KERNEL_NAMES = (
    "triton_poi_fused_add_mul_view_{0}",
    "void at::native::vectorized_elementwise_kernel<4, at::native::Functor{0}<float>, std::array<char*, 2ul> >(int)",
    "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x{0}x64_execute_kernel__5x_cublas",
    "_Z21generated_reduce_stepILi{0}EEvPfPKfi",
)


class Job:
    """The ranks of the sample job, taken in turn, as one process group whose collectives all of them join."""

    def __init__(self) -> None:
        self.ranks = [TorchTrace(path) for path in sorted(JOB_SOURCE.glob("*.json.gz"))]
        period_ns = max(trace.period_ns for trace in self.ranks)
        for trace in self.ranks:
            trace.period_ns = period_ns
            for kernel in trace.kernels:
                if "Group size" in kernel["args"]:
                    kernel["args"] |= {"Group size": RANK_COUNT, "Process Group Ranks": f"[0, 1, ..., {RANK_COUNT - 1}]"}

    def write_ranks(self, folder: Path, copies: int) -> None:
        folder.mkdir()
        for rank in range(RANK_COUNT):
            trace = self.ranks[rank % len(self.ranks)]
            trace.keys["distributedInfo"] |= {"rank": rank, "world_size": RANK_COUNT}
            trace.tile(folder / f"rank{rank}.json", copies)

    def write_one_file(self, path: Path, copies: int) -> None:
        self.ranks[0].tile(path, copies * RANK_COUNT)


def write_names(path: Path, count: int, side: str) -> None:
    """Kernels that each have a name of their own. On side "b", some have a name that side "a" lacks."""
    chance = random.Random(side)
    with path.open("w") as out:
        out.write('{"schemaVersion": 1, "traceEvents": [\n')
        for index in range(count):
            number = index + count if side == "b" and chance.random() < RENAMED_SHARE else index
            out.write(
                f'{"," if index else ""}{{"ph": "X", "cat": "kernel", '
                f'"name": "{KERNEL_NAMES[index % len(KERNEL_NAMES)].format(number)}", "pid": 0, "tid": 7, '
                f'"ts": {1_000_000 + 30 * index}, "dur": {5 + index % 17 + chance.random():.3f}, '
                f'"args": {{"device": 0, "stream": 7, "correlation": {index + 1}, "registers per thread": 32, '
                f'"shared memory": 0, "grid": [{1 + index % 512}, 1, 1], "block": [128, 1, 1]}}}}\n'
            )
        out.write("]}\n")
