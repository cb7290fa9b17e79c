"""A simulated host and GPU, which write down what they do as PyTorch's profiler would."""
from __future__ import annotations

import gzip
import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from model import Kernel

PROCESS = MAIN_THREAD = 4100
AUTOGRAD_THREAD = 4163
COMPUTE_STREAM, COLLECTIVE_STREAM = 7, 20
LAUNCH_NS, TURNAROUND_NS = 5000, 1200
CUDA_DEVICE_TYPE = 1
GIB = 1 << 30

Arguments = dict[str, object]


class Recorder:
    def __init__(self, device: int, seed: int, clock_ns: int, resident_bytes: int) -> None:
        self.device = device
        self.clock_ns = clock_ns  # what this host's clock shows at time 0
        self.now = 0
        self.thread = MAIN_THREAD
        self.stream_free = {COMPUTE_STREAM: 0, COLLECTIVE_STREAM: 0}
        self.events: list[Arguments] = []
        self.random = random.Random(seed)
        self.correlation = 0
        self.allocated = self.reserved = resident_bytes
        self.next_address = 0x7F00_0000_0000

    def vary(self, ns: float, spread: float) -> int:
        return round(ns * (1 + spread * (2 * self.random.random() - 1)))

    def spend(self, ns: int) -> None:
        self.now += self.vary(ns, 0.2)

    def add_slice(self, category: str, name: str, track: tuple[int, int], start: int, end: int,
                  arguments: Arguments) -> None:
        self.events.append({"ph": "X", "cat": category, "name": name, "pid": track[0], "tid": track[1],
                            "ts": (self.clock_ns + start) / 1000, "dur": (end - start) / 1000, "args": arguments})

    @contextmanager
    def host(self, category: str, name: str, arguments: Arguments | None = None) -> Iterator[None]:
        start = self.now
        self.now += 2000
        yield
        self.now += 1000
        self.add_slice(category, name, (PROCESS, self.thread), start, self.now, arguments or {})

    def flow(self, phase: str, number: int) -> None:
        """Makes the innermost open slice the start ("s") or finish ("f") of a link from forward to backward."""
        self.events.append({"ph": phase, "cat": "fwdbwd", "name": "fwdbwd", "id": number, "bp": "e", "pid": PROCESS,
                            "tid": self.thread, "ts": (self.clock_ns + self.now) / 1000})
        self.now += 500

    def call(self, name: str, until: int = 0) -> int:
        """Returns the number that links the call to its work on the device."""
        self.correlation += 1
        with self.host("cuda_runtime", name, {"correlation": self.correlation}):
            self.now = max(self.now, until)
            self.spend(LAUNCH_NS)
        return self.correlation

    def ready(self, stream: int) -> int:
        return max(self.now, self.stream_free[stream] + TURNAROUND_NS)

    def run(self, category: str, name: str, stream: int, start: int, end: int, arguments: Arguments) -> None:
        self.stream_free[stream] = end
        self.add_slice(category, name, (self.device, stream), start, end,
                       {"device": self.device, "stream": stream, **arguments})

    def launch(self, kernel: Kernel, slowdown: float) -> None:
        self.run_kernel(kernel, self.call("cudaLaunchKernel"), slowdown)

    def run_kernel(self, kernel: Kernel, correlation: int, slowdown: float = 1) -> None:
        start = self.ready(COMPUTE_STREAM)
        self.run("kernel", kernel.name, COMPUTE_STREAM, start, start + self.vary(kernel.ns * slowdown, 0.03),
                 {"correlation": correlation, "grid": [kernel.blocks, 1, 1], "block": [kernel.threads, 1, 1],
                  "registers per thread": kernel.registers, "shared memory": kernel.shared_bytes})

    def copy(self, direction: str, size: int, bytes_per_ns: int) -> None:
        correlation = self.call("cudaMemcpyAsync")
        start = self.ready(COMPUTE_STREAM)
        self.run("gpu_memcpy", f"Memcpy {direction}", COMPUTE_STREAM, start,
                 start + self.vary(2000 + size / bytes_per_ns, 0.03), {"correlation": correlation, "bytes": size})

    def allocate(self, size: int) -> tuple[int, int]:
        block = (self.next_address, size)
        self.next_address += size
        self.change_memory(*block)
        return block

    def free(self, blocks: list[tuple[int, int]]) -> None:
        while blocks:
            address, size = blocks.pop()
            self.change_memory(address, -size)

    def change_memory(self, address: int, size: int) -> None:
        self.now += 500
        self.allocated += size
        self.reserved = max(self.reserved, -(-self.allocated // GIB) * GIB)
        self.events.append({"ph": "i", "cat": "cpu_instant_event", "s": "t", "name": "[memory]", "pid": PROCESS,
                            "tid": self.thread, "ts": (self.clock_ns + self.now) / 1000,
                            "args": {"Total Reserved": self.reserved, "Total Allocated": self.allocated, "Bytes": size,
                                     "Addr": address, "Device Id": self.device, "Device Type": CUDA_DEVICE_TYPE}})

    def write(self, path: Path, header: Arguments) -> None:
        device = {"id": self.device, "name": "Synthetic-H100", "totalGlobalMem": 80 * GIB, "computeMajor": 9,
                  "computeMinor": 0, "numSms": 132}
        names = [{"ph": "M", "name": kind, "pid": PROCESS, "tid": thread, "args": {"name": name}}
                 for kind, thread, name in [("process_name", 0, "python"), ("thread_name", MAIN_THREAD, "main"),
                                            ("thread_name", AUTOGRAD_THREAD, "autograd")]]
        trace = {"schemaVersion": 1, "deviceProperties": [device], **header, "traceEvents": names + self.events}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(json.dumps(trace, separators=(",", ":")).encode(), mtime=0))
