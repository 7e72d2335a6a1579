"""netgraph's dense rate as a share of what one core can multiply and add."""

import ctypes

import llvmlite.binding as llvm

from tools.benchmark.jobs import Case, Job
from tools.benchmark.report import Row
from tools.benchmark.timing import Options, Work, race

CHAINS = 12
"""Independent sums: enough to hide the latency of each pipe, and few enough for the registers."""
ROUNDS = 100_000


def measure(case: Case, options: Options) -> Row:
    job = Job.of(case, options)
    # Multiply-adds a weight: one forward, one for its gradient and, past layer one, one back.
    first, *rest = (layer.mask.size for layer in job.model.layers)
    spin, spin_flops = _multiply_adds()
    flops = {"netgraph": 2 * (2 * first + 3 * sum(rest)) * job.rows_per_epoch, "peak": spin_flops}
    seconds = race({"netgraph": job.train}, {"peak": spin}, options)
    rates = {name: flops[name] / each / 1e9 for name, each in seconds.items()}
    return Row(str(case), rates, rates["netgraph"] / rates["peak"])


def _multiply_adds() -> tuple[Work, int]:
    """A loop of nothing but multiply-adds on the widest registers, and its flops for one count."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features()
    width = 16 if features.get("avx512f") else 8 if features.get("avx") else 4
    target = llvm.Target.from_default_triple()
    machine = target.create_target_machine(llvm.get_host_cpu_name(), features.flatten(), jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(_assembly(width)), machine)
    engine.finalize_object()
    cells = (ctypes.c_float * width)(*[0.25] * width)
    signature = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_void_p)

    def spin(count: int) -> None:
        signature(engine.get_function_address("spin"))(count * ROUNDS, cells)

    return spin, 2 * width * CHAINS * ROUNDS


def _assembly(width: int) -> str:
    """Volatile loads and stores keep LLVM from merging the chains or dropping them."""
    v, fma = f"<{width} x float>", f"@llvm.fmuladd.v{width}f32"

    def each(line: str) -> str:
        return "\n".join(line.replace("#", str(i)) for i in range(CHAINS))

    return f"""
        declare {v} {fma}({v}, {v}, {v})
        define void @spin(i64 %rounds, {v}* %cells) {{
        entry:
            %k = load volatile {v}, {v}* %cells, align 4
            {each(f"%start# = load volatile {v}, {v}* %cells, align 4")}
            br label %loop
        loop:
            %left = phi i64 [%rounds, %entry], [%fewer, %loop]
            {each(f"%sum# = phi {v} [%start#, %entry], [%next#, %loop]")}
            {each(f"%next# = call {v} {fma}({v} %sum#, {v} %k, {v} %k)")}
            %fewer = sub i64 %left, 1
            %more = icmp sgt i64 %fewer, 0
            br i1 %more, label %loop, label %done
        done:
            {each(f"store volatile {v} %next#, {v}* %cells, align 4")}
            ret void
        }}"""
