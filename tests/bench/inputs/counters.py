"""A synthetic Nsight Compute report of many launches, each with as many metrics as `ncu --set full` collects."""
import random
import struct
from pathlib import Path

from .protobuf import Message, field

SAMPLE = Path("samples/counters/synthetic-gemm.ncu-rep")
METRICS = 1000
KERNELS = 100
DISTINCT_RESULTS = 500  # more than a block of compressed arguments holds, so their repeats save no memory
LAUNCH_NS = 50_000


def framed(message: bytes) -> bytes:
    return struct.pack("<I", len(message)) + message


def take_frame(data: bytes) -> tuple[bytes, bytes]:
    (size,) = struct.unpack_from("<I", data)
    return data[4 : 4 + size], data[4 + size :]


def metric(name: int, value: float) -> bytes:
    return field(13, field(1, name) + field(2, b"\x19" + struct.pack("<d", value)))


def write_report(path: Path, launches: int) -> None:
    """Each launch is the sample's first, with more metrics. Of two durations, the last counts."""
    version, rest = take_frame(SAMPLE.read_bytes()[4:])
    header, rest = take_frame(rest)
    source, rest = take_frame(rest)
    first = Message(take_frame(rest)[0]).rest(5, 6, 7)
    names = Message(header).children(4)[0].texts(1)
    added = range(len(names), METRICS)
    duration = metric(names.index(b"gpu__time_duration.sum"), LAUNCH_NS)
    names += [f"synthetic__metric_{number}.sum".encode() for number in added]
    values = random.Random(1)
    results = [
        framed(
            first
            + field(6, f"kernel_{index % KERNELS}")
            + duration
            + b"".join(metric(name, values.choice((0, values.randrange(10**6), values.random()))) for name in added)
        )
        for index in range(DISTINCT_RESULTS)
    ]
    with path.open("wb") as out:
        block = field(1, 1) + field(4, b"".join(field(1, name) for name in names)) + field(5, len(framed(source)))
        out.write(b"NVR\0" + framed(version) + framed(block) + framed(source))
        for launch in range(launches):
            result = results[launch % DISTINCT_RESULTS]
            out.write(framed(field(2, 1) + field(5, len(result))) + result)
