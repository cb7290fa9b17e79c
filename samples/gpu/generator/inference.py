"""Inference with a CUDA graph: a trace of the capture, with the ops, and one of the replays, with the kernels."""
from __future__ import annotations

from collections import Counter
from pathlib import Path

import model
from model import Kernel, Module
from recorder import COMPUTE_STREAM, Recorder

LAYERS, STEPS = 4, 4
OP_HOST_NS, PREPARING_NS = 80_000, 200_000


def capture(recorder: Recorder, module: Module, seen: Counter[str]) -> list[Kernel]:
    """Records the forward pass on the host, and returns the kernels that it put into the graph without running them."""
    kernels: list[Kernel] = []
    name = f"nn.Module: {module.kind}_{seen[module.kind]}"
    seen[module.kind] += 1
    with recorder.host("python_function", name), recorder.host("python_function", module.frame):
        for child in module.children:
            if isinstance(child, Module):
                kernels += capture(recorder, child, seen)
                continue
            with recorder.host("cpu_op", child.name, child.arguments()):
                recorder.spend(OP_HOST_NS)
                recorder.call("cudaLaunchKernel")
            kernels.append(child.kernel)
    return kernels


def replay(recorder: Recorder, kernels: list[Kernel]) -> None:
    recorder.spend(PREPARING_NS)
    correlation = recorder.call("cudaGraphLaunch")
    for kernel in kernels:
        recorder.run_kernel(kernel, correlation)
    recorder.call("cudaStreamSynchronize", until=recorder.stream_free[COMPUTE_STREAM])


def write(folder: Path) -> None:
    capturing = Recorder(device=0, seed=0, clock_ns=10**12, resident_bytes=0)
    capturing.call("cudaStreamBeginCapture")
    kernels = capture(capturing, model.transformer(LAYERS, compiled=False), Counter())
    capturing.call("cudaStreamEndCapture")
    capturing.write(folder / "capture.json.gz", {})

    replaying = Recorder(device=0, seed=1, clock_ns=2 * 10**12, resident_bytes=0)
    for number in range(1, STEPS + 1):
        with replaying.host("user_annotation", f"ProfilerStep#{number}"):
            replay(replaying, kernels)
    replaying.write(folder / "replays.json.gz", {})
