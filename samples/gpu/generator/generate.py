#!/usr/bin/env python3
"""Writes the synthetic GPU samples: training and inference steps of an invented model on a simulated GPU.

Usage: generate.py FOLDER    needs Python 3.9 and nothing else, and writes the same traces every time
"""
from __future__ import annotations

import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import inference
import model
from model import Module, Op
from recorder import AUTOGRAD_THREAD, COLLECTIVE_STREAM, COMPUTE_STREAM, MAIN_THREAD, PROCESS, Arguments, Recorder

RANKS, STEPS = 4, 6
OP_HOST_NS, LOADING_NS, BATCH_BYTES = 80_000, 1_500_000, 24 << 20
BUS_BYTES_PER_NS, PCIE_BYTES_PER_NS = 190, 48
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)"


@dataclass
class TapeEntry:
    """What the backward pass does for one op, or after one module."""
    op: Op | None = None
    saved: list[tuple[int, int]] = field(default_factory=list)
    flow: int = 0
    bucket_elements: int = 0


@dataclass
class Collective:
    arrival: int
    elements: int
    arguments: Arguments


class Trainer:
    def __init__(self, rank: int, layers: int, compiled: bool, slowdown: float = 1, clock_ns: int = 0) -> None:
        self.layers = layers
        self.model = model.transformer(layers, compiled)
        self.slowdown = slowdown
        weights_and_moments = 3 * model.ELEMENT_BYTES * model.parameter_count(layers)
        self.recorder = Recorder(rank, 2 * rank + compiled, 10**12 + clock_ns, weights_and_moments)
        self.tape: list[TapeEntry] = []
        self.temporaries: list[tuple[int, int]] = []
        self.gradients: list[tuple[int, int]] = []
        self.collectives: list[Collective] = []
        self.step_start = 0
        self.flow_count = 0

    def run_op(self, op: Op, in_place: bool = False) -> list[tuple[int, int]]:
        with self.recorder.host("cpu_op", op.name, op.arguments()):
            if op.gradient:
                self.flow_count += 1
                self.recorder.flow("s", self.flow_count)
            self.recorder.spend(OP_HOST_NS)
            result = [] if in_place else [self.recorder.allocate(model.size_of(op.result))]
            self.recorder.launch(op.kernel, self.slowdown)
        self.recorder.free(self.temporaries)
        if op.saved:
            return result
        self.temporaries = result
        return []

    def forward(self, module: Module, seen: Counter[str]) -> None:
        self.tape.append(TapeEntry(bucket_elements=module.bucket_elements))
        name = f"nn.Module: {module.kind}_{seen[module.kind]}"
        seen[module.kind] += 1
        with self.recorder.host("python_function", name), self.recorder.host("python_function", module.frame):
            for child in module.children:
                if isinstance(child, Module):
                    self.forward(child, seen)
                else:
                    self.tape.append(TapeEntry(child, self.run_op(child), self.flow_count))

    def backward(self) -> None:
        self.recorder.thread = AUTOGRAD_THREAD
        while self.tape:
            entry = self.tape.pop()
            if entry.op and entry.op.gradient:
                with self.recorder.host("cpu_op", entry.op.gradient):
                    self.recorder.flow("f", entry.flow)
                    for op in entry.op.backward:
                        self.run_op(op)
            self.recorder.free(entry.saved)
            if entry.bucket_elements:
                self.start_all_reduce(entry.bucket_elements)
        self.recorder.thread = MAIN_THREAD

    def start_all_reduce(self, elements: int) -> None:
        arguments: Arguments = {"Collective name": "allreduce", "In msg nelems": elements, "Out msg nelems": elements,
                                "dtype": "BFloat16", "Group size": RANKS, "Process Group Name": "0",
                                "Process Group Ranks": str(list(range(RANKS)))}
        with self.recorder.host("cpu_op", "c10d::allreduce_"):
            self.gradients.append(self.recorder.allocate(elements * model.ELEMENT_BYTES))
            arguments["correlation"] = self.recorder.call("cudaLaunchKernelExC")
        self.collectives.append(Collective(self.recorder.ready(COMPUTE_STREAM), elements, arguments))

    def begin_step(self, loading_ns: int) -> None:
        recorder = self.recorder
        self.step_start = recorder.now
        with recorder.host("python_function", "train.py(34): next_batch"):
            with recorder.host("user_annotation", "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"):
                recorder.now += recorder.vary(loading_ns, 0.1)
            with recorder.host("cpu_op", "aten::copy_"):
                recorder.copy("HtoD (Pinned -> Device)", BATCH_BYTES, PCIE_BYTES_PER_NS)
        with recorder.host("python_function", "train.py(52): compute_gradients"):
            self.forward(self.model, Counter())
            with recorder.host("python_function", "torch/_tensor.py(592): backward"):
                self.backward()

    def end_step(self, number: int) -> None:
        recorder = self.recorder
        recorder.stream_free[COMPUTE_STREAM] = max(recorder.stream_free.values())
        with recorder.host("user_annotation", "Optimizer.step#AdamW.step"):
            self.run_op(model.optimizer_step(self.layers), in_place=True)
        with recorder.host("python_function", "train.py(67): log_loss"), recorder.host("cpu_op", "aten::item"):
            recorder.copy("DtoH (Device -> Pinned)", 4, PCIE_BYTES_PER_NS)
            recorder.call("cudaStreamSynchronize", until=recorder.stream_free[COMPUTE_STREAM])
        recorder.free(self.gradients)
        recorder.now += 1000
        recorder.add_slice("user_annotation", f"ProfilerStep#{number}", (PROCESS, MAIN_THREAD),
                           self.step_start - 500, recorder.now, {})
        recorder.now += 2000


def finish_collectives(trainers: list[Trainer]) -> None:
    """Each starts when its own rank is ready, and ends everywhere once the last rank has come."""
    recorders = [trainer.recorder for trainer in trainers]
    for calls in zip(*(trainer.collectives for trainer in trainers)):
        starts = [max(call.arrival, recorder.stream_free[COLLECTIVE_STREAM])
                  for call, recorder in zip(calls, recorders)]
        bus_bytes = calls[0].elements * model.ELEMENT_BYTES * 2 * (RANKS - 1) / RANKS
        end = max(starts) + recorders[0].vary(bus_bytes / BUS_BYTES_PER_NS, 0.03)
        for call, recorder, start in zip(calls, recorders, starts):
            recorder.run("kernel", ALL_REDUCE, COLLECTIVE_STREAM, start, end + recorder.vary(2000, 0.5), call.arguments)
    for trainer in trainers:
        trainer.collectives.clear()


def train(trainers: list[Trainer], stalled_step: int | None = None) -> None:
    for number in range(1, STEPS + 1):
        for trainer in trainers:
            trainer.begin_step(20 * LOADING_NS if number == stalled_step else LOADING_NS)
        finish_collectives(trainers)
        for trainer in trainers:
            trainer.end_step(number)


def main(folder: Path) -> None:
    for name, compiled in [("eager", False), ("compiled", True)]:
        trainer = Trainer(rank=0, layers=8, compiled=compiled)
        train([trainer], stalled_step=4)
        trainer.recorder.write(folder / f"synthetic-{name}.json.gz", {})
    job = [Trainer(rank, layers=2, compiled=True, slowdown=1.25 if rank == 2 else 1, clock_ns=rank * 3_700_000)
           for rank in range(RANKS)]
    train(job)
    for rank, trainer in enumerate(job):
        trainer.recorder.write(folder / "synthetic-job" / f"rank{rank}.json.gz",
                               {"distributedInfo": {"backend": "nccl", "rank": rank, "world_size": RANKS}})
    inference.write(folder / "synthetic-graph")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
