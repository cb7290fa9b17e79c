"""Writes a synthetic PyTorch memory snapshot that ends in an out-of-memory error: generate.py FOLDER

An invented training loop runs against a model of the caching allocator's large pool. Nothing here is measured.
"""

from __future__ import annotations

import pickle
import sys
from dataclasses import dataclass, field
from pathlib import Path

MIB = 1 << 20
DEVICE_BYTES = 15_600 * MIB
LAYERS = 8

Record = dict[str, object]


class OutOfMemory(Exception):
    pass


@dataclass(eq=False)
class Block:
    address: int
    size: int
    frames: list[Record] | None = None  # None while it is free


@dataclass
class Allocator:
    """Every size here is a multiple of 2 MiB and at least 10 MiB, so a new segment has the size of its request."""

    segments: list[list[Block]] = field(default_factory=list)
    events: list[Record] = field(default_factory=list)
    next_address: int = 0x7F00_0000_0000
    time_us: int = 1_700_000_000_000_000

    def record(self, action: str, size: int, **more: object) -> None:
        self.time_us += 900
        self.events.append({"action": action, "size": size, "stream": 0, "time_us": self.time_us, **more})

    def device_free(self) -> int:
        return DEVICE_BYTES - sum(block.size for segment in self.segments for block in segment)

    def add_segment(self, size: int, frames: list[Record]) -> None:
        if size > self.device_free():
            for segment in [each for each in self.segments if len(each) == 1 and each[0].frames is None]:
                self.segments.remove(segment)
                self.record("segment_free", segment[0].size, addr=segment[0].address)
        if size > self.device_free():
            self.record("oom", size, device_free=self.device_free(), frames=frames)
            raise OutOfMemory
        self.segments.append([Block(self.next_address, size)])
        self.record("segment_alloc", size, addr=self.next_address)
        self.next_address += size

    def allocate(self, mib: int, name: str, file: str, line: int) -> Block:
        size = mib * MIB
        frames: list[Record] = [{"name": name, "filename": f"/synthetic/{file}", "line": line}]
        fits = [(block, each) for each in self.segments for block in each if block.frames is None and block.size >= size]
        if not fits:
            self.add_segment(size, frames)
            fits = [(self.segments[-1][0], self.segments[-1])]
        block, segment = min(fits, key=lambda fit: fit[0].size)
        if block.size > size:
            segment.insert(segment.index(block) + 1, Block(block.address + size, block.size - size))
        block.size, block.frames = size, frames
        self.record("alloc", size, addr=block.address, frames=frames)
        return block

    def free(self, block: Block) -> None:
        self.record("free_requested", block.size, addr=block.address)
        self.record("free_completed", block.size, addr=block.address)
        block.frames = None
        segment = next(each for each in self.segments if block in each)
        for index in range(len(segment) - 1, 0, -1):
            if segment[index].frames is None and segment[index - 1].frames is None:
                segment[index - 1].size += segment.pop(index).size


def describe(segment: list[Block]) -> Record:
    blocks = [
        {
            "address": block.address,
            "size": block.size,
            "requested_size": block.size,
            "state": "inactive" if block.frames is None else "active_allocated",
            "frames": block.frames or [],
        }
        for block in segment
    ]
    return {
        "device": 0,
        "address": segment[0].address,
        "total_size": sum(block.size for block in segment),
        "stream": 0,
        "segment_type": "large",
        "segment_pool_id": (0, 0),
        "is_expandable": False,
        "blocks": blocks,
    }


def step(allocator: Allocator, length: int, saved: list[Block]) -> None:
    for _ in range(LAYERS):
        scores = allocator.allocate(8 * length * length, "attention", "model.py", 41)
        saved.append(allocator.allocate(20 * length, "attention", "model.py", 44))
        allocator.free(scores)
        saved.append(allocator.allocate(40 * length, "mlp", "model.py", 67))
    saved.append(allocator.allocate(200 * length, "logits", "model.py", 93))
    gradients = []
    while saved:
        allocator.free(saved.pop())
        if len(saved) % 2:
            gradients.append(allocator.allocate(256, "backward", "train.py", 31))
    for gradient in gradients:
        allocator.free(gradient)


def main(folder: Path) -> None:
    allocator = Allocator()
    for _ in range(LAYERS):
        allocator.allocate(256, "build_model", "train.py", 12)
        allocator.allocate(512, "build_optimizer", "train.py", 15)
    saved: list[Block] = []
    try:
        for length in range(6, 20, 2):
            step(allocator, length, saved)
    except OutOfMemory:
        for block in saved:
            allocator.free(block)
    snapshot = {
        "segments": [describe(segment) for segment in allocator.segments],
        "device_traces": [allocator.events],
        "allocator_settings": {"expandable_segments": False, "max_split_size": -1},
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "synthetic-oom.pickle").write_bytes(pickle.dumps(snapshot, protocol=4))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
