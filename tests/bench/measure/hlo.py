"""Opening HLO text and dump folders, and comparing modules. It makes its own synthetic inputs, which takes seconds."""
import json
import tempfile
from pathlib import Path
from typing import IO

from inputs.torch_trace import TorchTrace

from .setup import Check, Command, Setup, require_equal
from .table import Table, megabytes

MODULE_BYTES = 100_000_000
PROGRAM_COUNT = 1000
PASS_COUNT = 2000
JSON_SOURCE = Path("samples/gpu/synthetic-eager.json.gz")
SHAPE = "bf16[8192,768]{1,0}"
INSTRUCTIONS_IN_LAYER = 8


def metadata(layer: int, op: str) -> str:
    scope = f"jit(train_step)/jit(main)/transpose(jvp(Transformer))/decoder/layers_{layer}/self_attention/{op}"
    return f'metadata={{op_name="{scope}" source_file="/home/user/project/models/attention.py" source_line=214}}'


def fusion_body(layer: int, name: int, changed: bool) -> str:
    activation = "logistic" if changed else "tanh"
    return (
        f"%fused_computation.{name} (param_0.{name}: {SHAPE}, param_1.{name}: {SHAPE}) -> {SHAPE} {{\n"
        f"  %param_0.{name} = {SHAPE} parameter(0)\n"
        f"  %param_1.{name} = {SHAPE} parameter(1)\n"
        f"  %act.{name} = {SHAPE} {activation}({SHAPE} %param_0.{name}), {metadata(layer, activation)}\n"
        f"  %mul.{name} = {SHAPE} multiply({SHAPE} %act.{name}, {SHAPE} %param_0.{name}), {metadata(layer, 'mul')}\n"
        f"  ROOT %add.{name} = {SHAPE} add({SHAPE} %mul.{name}, {SHAPE} %param_1.{name}), {metadata(layer, 'add')}\n}}\n\n"
    )


def layer_text(layer: int, name: int) -> str:
    return (
        f"  %weights.{name} = bf16[768,768]{{1,0}} parameter({layer + 1})\n"
        f"  %dot.{name} = {SHAPE} dot({SHAPE} %x.{name}, bf16[768,768]{{1,0}} %weights.{name}), "
        f"lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}, {metadata(layer, 'dot_general')}\n"
        f"  %x.{name + 1} = {SHAPE} fusion({SHAPE} %dot.{name}, {SHAPE} %x.{name}), kind=kLoop, "
        f"calls=%fused_computation.{name}, {metadata(layer, 'add')}\n"
    )


def write_module(path: Path, layers: int, first_name: int = 0, changed_every: int = 0) -> Path:
    with path.open("w") as out:
        out.write("HloModule jit_train_step, is_scheduled=true\n\n")
        for layer in range(layers):
            out.write(fusion_body(layer, first_name + layer, changed_every > 0 and layer % changed_every == 0))
        out.write(f"ENTRY %main {{\n  %x.{first_name} = {SHAPE} parameter(0)\n")
        out.writelines(layer_text(layer, first_name + layer) for layer in range(layers))
        out.write("}\n")
    return path


def write_dump(folder: Path, module: Path) -> Path:
    """Each pass file is a link to the module, so reading them all would take thousands of times as long."""
    folder.mkdir()
    (folder / "module_0000.jit_train_step.after_optimizations.txt").hardlink_to(module)
    for order in range(PASS_COUNT):
        (folder / f"module_0000.jit_train_step.{order:04}.all.after_cse.before_dce.txt").hardlink_to(module)
    for number in range(1, PROGRAM_COUNT):
        write_module(folder / f"module_{number:04}.jit_helper.after_optimizations.txt", 20)
    return folder


def expecting(key: str, right: int) -> Check:
    def check(output: IO[bytes]) -> None:
        require_equal(key, json.load(output)[key], right)

    return check


def measure_hlo(setup: Setup, table: Table) -> None:
    def command(*words: str | Path) -> Command:
        return [setup.program, *words, "--format=json", "--limit=20", "--threads=1"]

    layers = MODULE_BYTES // len(fusion_body(50_000, 50_000, False) + layer_text(50_000, 50_000))
    counts = {"large": layers, "small": layers // 10}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        a = {size: write_module(folder / f"{size}-a.txt", count) for size, count in counts.items()}
        b = {size: write_module(folder / f"{size}-b.txt", count, 7, 100) for size, count in counts.items()}
        listed = {size: expecting("instruction_count", count * INSTRUCTIONS_IN_LAYER + 1) for size, count in counts.items()}
        trace, trace_path = TorchTrace(JSON_SOURCE), folder / "trace.json"
        trace.tile(trace_path, copies=1)
        trace.tile(trace_path, copies=round(a["large"].stat().st_size / trace_path.stat().st_size))
        reference, summary, listing, dump, alone, large, small = setup.measure(
            (command("summary", trace_path), None),
            (command("summary", a["large"]), None),
            (command("hlo", a["large"]), listed["large"]),
            (command("hlo", write_dump(folder / "dump", a["small"])), listed["small"]),
            (command("hlo", a["small"]), listed["small"]),
            *[(command("compare", "hlo", a[size], b[size]), expecting("added", -(-count // 100))) for size, count in counts.items()],
        )
        table.section(f"HLO text: {megabytes(a['large'].stat().st_size)}, with one thread")
    table.ratio("`summary` against as much trace JSON", summary.seconds, reference.seconds, 2)
    table.ratio("`hlo` against the same", listing.seconds, reference.seconds, 2)
    table.ratio(f"`hlo` of {PROGRAM_COUNT + PASS_COUNT:,} files against their 10 MB module", dump.seconds, alone.seconds, 2)
    table.ratio("`compare hlo` against a tenth of the size", large.seconds, small.seconds, 12)
