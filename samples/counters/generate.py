"""Writes a synthetic Nsight Compute report: four versions of a matrix product on an invented GPU.

Nothing here was measured. Each version's busy times are chosen to show one lesson, and its shares follow from them.
"""
import argparse
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Union

Value = Union[int, float, str, bytes]

ELAPSED = ".avg.pct_of_peak_sustained_elapsed"
ACTIVE = ".avg.pct_of_peak_sustained_active"
CORES, CLOCK_HZ, WARPS_PER_CORE, DRAM_BYTES_PER_US = 80, 1.3e9, 48, 600e3
REFERENCE, FIRST_ADDRESS, FUNCTION_BYTES, INSTRUCTION_BYTES = 1, 0x7F0000000000, 0x1000, 16
SOURCE_DIRECTORY, SOURCE_FILE = "/synthetic", "gemm.cu"


@dataclass
class Version:
    name: str
    microseconds: float
    busy_us: dict[str, float]  # of each unit
    blocks: int
    threads: int
    registers: int
    shared_bytes: int
    requests: int
    sectors: int
    ideal_sectors: int
    shared_passes: int
    conflicts: int
    stalls: dict[str, float]
    lines: list[tuple[str, int]]  # each with its samples
    rule: str
    advice: str
    speedup_percent: float


VERSIONS = [
    Version("naive", 9600, {"issue": 600, "lsu": 1200, "fma": 400, "l1": 9300, "l2": 300, "dram": 40},
            1024, 1024, 36, 0, 67_000_000, 1_107_000_000, 168_000_000, 0, 0, {"lg_throttle": 180, "long_scoreboard": 22},
            [("int row = blockIdx.x * 32 + threadIdx.x;", 40), ("sum += a[row * n + k] * b[k * n + col];", 9500)],
            "Uncoalesced Accesses", "Most sectors are excess. See the @section:SourceCounters:Source Counters@.", 82),
    Version("coalesced", 1350, {"issue": 350, "lsu": 1200, "fma": 230, "l1": 1200, "l2": 90, "dram": 40},
            1024, 1024, 36, 0, 67_000_000, 168_000_000, 168_000_000, 0, 0, {"lg_throttle": 19, "long_scoreboard": 7},
            [("int col = blockIdx.x * 32 + threadIdx.x;", 30), ("sum += a[row * n + k] * b[k * n + col];", 1300)],
            "Pipe Utilization", "The load/store pipe is nearly full.", 0),
    Version("tiled", 700, {"issue": 200, "lsu": 280, "fma": 90, "l1": 600, "l2": 60, "dram": 40},
            1024, 256, 40, 8192, 2_100_000, 8_400_000, 8_400_000, 62_000_000, 33_000_000, {"mio_throttle": 12, "barrier": 4},
            [("tile[threadIdx.x][threadIdx.y] = b[at];", 420), ("__syncthreads();", 110), ("sum += x * tile[k][j];", 160)],
            "Shared Memory Conflicts", "Stores to shared memory conflict.", 45),
    Version("blocked", 260, {"issue": 100, "lsu": 50, "fma": 85, "l1": 110, "l2": 40, "dram": 40},
            64, 256, 128, 8192, 500_000, 2_100_000, 2_100_000, 9_000_000, 0, {"short_scoreboard": 1.4, "wait": 0.9},
            [("load_tiles(a, b, k);", 70), ("sum[i][j] += x[i] * y[j];", 180)],
            "Launch Configuration", "The grid has fewer blocks than the GPU has multiprocessors.", 20),
]


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number: int, value: Value) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    content = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(content)) + content


def metric_value(value: Value) -> bytes:
    return field(5 if isinstance(value, int) else 3 if isinstance(value, float) else 1, value)


def framed(message: bytes) -> bytes:
    return struct.pack("<I", len(message)) + message


def mangled(version: Version) -> str:
    return f"_Z{len(version.name)}{version.name}PKfS0_Pfi"


def metrics_of(version: Version) -> dict[str, Value]:
    share = {unit: 100 * busy / version.microseconds for unit, busy in version.busy_us.items()}
    room = {
        "registers": 65536 // (version.registers * version.threads),
        "shared_mem": 102400 // (version.shared_bytes + 1024),
        "warps": WARPS_PER_CORE * 32 // version.threads,
        "blocks": 16,
    }
    occupancy_of_block = 100 * version.threads / 32 / WARPS_PER_CORE
    resident = min(room.values())
    cycles = version.microseconds * 1e-6 * CLOCK_HZ
    metrics: dict[str, Value] = {
        "device__attribute_display_name": "Synthetic GPU",
        "device__attribute_multiprocessor_count": CORES,
        "gpu__time_duration.sum": version.microseconds * 1e3,
        "gpc__cycles_elapsed.max": cycles,
        "gpc__cycles_elapsed.avg.per_second": CLOCK_HZ,
        "sm__cycles_active.avg": cycles * min(version.blocks / CORES, 0.99),
        "sm__throughput" + ELAPSED: max(share["issue"], share["lsu"], share["fma"]),
        "sm__issue_active" + ELAPSED: share["issue"],
        "sm__inst_executed_pipe_lsu" + ELAPSED: share["lsu"],
        "sm__pipe_fma_cycles_active" + ELAPSED: share["fma"],
        "gpu__compute_memory_throughput" + ELAPSED: max(share["l1"], share["l2"], share["dram"]),
        "l1tex__throughput" + ELAPSED: share["l1"],
        "lts__throughput" + ELAPSED: share["l2"],
        "gpu__dram_throughput" + ELAPSED: share["dram"],
        "dram__bytes.sum": version.busy_us["dram"] * DRAM_BYTES_PER_US,
        "lts__t_sectors.sum": min(version.sectors, 8_400_000),
        "l1tex__t_sector_hit_rate.pct": 100 - 100 * min(8_400_000 / version.sectors, 1.0),
        "lts__t_sector_hit_rate.pct": 91.0,
        "sm__warps_active" + ACTIVE: occupancy_of_block * min(resident, -(-version.blocks // CORES)) * 0.98,
        "sm__maximum_warps_per_active_cycle_pct": occupancy_of_block * resident,
        "smsp__thread_inst_executed_per_inst_executed.ratio": 32.0,
        "launch__grid_size": version.blocks,
        "launch__block_size": version.threads,
        "launch__registers_per_thread": version.registers,
        "launch__shared_mem_per_block_static": version.shared_bytes,
        "launch__shared_mem_per_block_dynamic": 0,
        "launch__waves_per_multiprocessor": version.blocks / CORES / resident,
        "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum": version.requests,
        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum": version.sectors,
        "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum": 0,
        "memory_l2_theoretical_sectors_global": version.sectors,
        "memory_l2_theoretical_sectors_global_ideal": version.ideal_sectors,
        "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum": version.shared_passes,
        "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum": version.conflicts,
        "smsp__pcsamp_sample_count": sum(samples for _, samples in version.lines),
    }
    for limit, blocks in room.items():
        metrics["launch__occupancy_limit_" + limit] = blocks
    for reason, stalled in version.stalls.items():
        metrics[f"smsp__average_warps_issue_stalled_{reason}_per_issue_active.ratio"] = float(stalled)
    return metrics


def address_of(index: int) -> int:
    return FIRST_ADDRESS + index * FUNCTION_BYTES


def result_of(index: int, names: list[str]) -> bytes:
    version = VERSIONS[index]
    result = field(5, mangled(version)) + field(6, version.name)
    result += field(7, version.name + "(const float *, const float *, float *, int)")
    for number, size in (10, version.blocks), (11, version.threads):
        result += field(number, field(1, size) + field(2, 1) + field(3, 1))
    for name, value in metrics_of(version).items():
        metric = field(1, names.index(name)) + field(2, metric_value(value))
        for at, (_, samples) in enumerate(version.lines if name == "smsp__pcsamp_sample_count" else []):
            address = address_of(index) + at * INSTRUCTION_BYTES
            metric += field(3, field(1, metric_value(address)) + field(2, metric_value(samples)))
        result += field(13, metric)
    item = field(1, field(1, version.advice) + field(2, 4))
    if version.speedup_percent:
        item += field(10, field(1, 2) + field(2, float(version.speedup_percent)))
    rule = field(2, version.rule) + field(3, field(1, item))
    return result + field(15, field(1, REFERENCE)) + field(19, rule) + field(23, 7)


def line_program() -> tuple[bytes, list[int]]:
    """DWARF 2, with one sequence for each version, and the places of their address operands."""
    header = struct.pack("<BBbBB", 1, 1, -5, 14, 10) + bytes([0, 1, 1, 1, 1, 0, 0, 0, 1])
    header += f"{SOURCE_DIRECTORY}\0\0{SOURCE_FILE}\0".encode() + bytes([1, 0, 0, 0])
    program = struct.pack("<HI", 2, len(header)) + header
    operands, lines_before = [], 0
    for version in VERSIONS:
        operands.append(4 + len(program) + 3)
        program += bytes([0, 9, 2]) + bytes(8) + bytes([3, lines_before])  # set the address, and advance the line
        program += bytes([1, 2, INSTRUCTION_BYTES, 3, 1]) * len(version.lines)  # a row, then the next instruction
        program += bytes([0, 1, 1])  # end the sequence
        lines_before += len(version.lines)
    return framed(program), operands


def gpu_code() -> bytes:
    """An ELF64 file that has only what leads to source lines."""
    program, operands = line_program()
    strings, symbols, relocations = b"\0", bytes(24), b""
    for index, version in enumerate(VERSIONS):
        symbols += struct.pack("<I20x", len(strings))
        strings += mangled(version).encode() + b"\0"
        relocations += struct.pack("<QII", operands[index], 2, index + 1)
    sections = [(".strtab", 3, 0), (".symtab", 2, 1), (".debug_line", 1, 0), (".rel.debug_line", 9, 2)]
    strings += b"".join(b"\0" + name.encode() for name, _, _ in sections) + b"\0"
    body, headers = b"", bytes(64)
    for (name, kind, link), content in zip(sections, (strings, symbols, program, relocations)):
        name_at = strings.index(b"\0" + name.encode()) + 1
        headers += struct.pack("<II16xQQI20x", name_at, kind, 64 + len(body), len(content), link)
        body += content
    return struct.pack("<7s33xQ10xHHH", b"\x7fELF\2\1\1", 64 + len(body), 64, len(sections) + 1, 1) + body + headers


def report() -> bytes:
    names = list(dict.fromkeys(name for version in VERSIONS for name in metrics_of(version)))
    text = "".join(line + "\n" for version in VERSIONS for line, _ in version.lines)
    file = field(1, field(1, f"{SOURCE_DIRECTORY}/{SOURCE_FILE}") + field(2, text))
    functions = b"".join(field(1, field(1, mangled(v)) + field(2, address_of(i))) for i, v in enumerate(VERSIONS))
    payload = framed(field(1, REFERENCE) + field(4, gpu_code()) + field(8, file) + field(9, functions))
    payload += b"".join(framed(result_of(index, names)) for index in range(len(VERSIONS)))
    block = field(1, 1) + field(2, len(VERSIONS)) + field(4, b"".join(field(1, name) for name in names))
    return b"NVR\0" + framed(field(1, 7)) + framed(block + field(5, len(payload))) + payload


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    directory = parser.parse_args().directory
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "synthetic-gemm.ncu-rep").write_bytes(report())
