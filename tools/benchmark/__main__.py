"""Time netgraph beside FANN, JAX, PyTorch, scikit-learn and ONNX Runtime, and print Markdown.

Each case first checks that both sides compute the same thing. All is float32, warm and, but for
`threads`, `shared` and `startup`, on one core. Needs Linux, libfann-dev and the group `bench`.
"""

import argparse
import logging
import os
from pathlib import Path
from time import perf_counter, process_time

from tools.benchmark import report
from tools.benchmark.timing import Options, on_cores

ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false --xla_cpu_prefer_vector_width=512 "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000",
}


def main() -> None:
    # The libraries read these and count their cores as they load, so they are imported only now.
    os.environ.update(ENVIRONMENT)
    from tools.benchmark import fit
    from tools.benchmark.sections import SECTIONS

    arguments = _arguments(list(SECTIONS))
    logger = logging.getLogger(__package__)
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.DEBUG if arguments.verbose else logging.INFO)
    seconds, repeats, seeds = (0.1, 1, 1) if arguments.quick else (0.3, 3, 5)
    given = (arguments.scale, arguments.seed, arguments.case, arguments.tables)
    options = Options(seconds, repeats, arguments.clock, *given, arguments.peer_results)

    groups, fitted = [], ""
    for name in arguments.sections or [name for name in SECTIONS if name != "gpu"]:
        if name == "fit":
            print(fitted := fit.compare(options, seeds), flush=True)
        elif (group := SECTIONS[name].run(options)).rows:
            print(group, flush=True)
            groups.append(group)
    if not groups and not fitted:
        raise SystemExit("Nothing was measured. Check --case and --tables.")
    if groups:
        print(report.summary(groups))
    print(report.hardware())


def _arguments(sections: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m tools.benchmark", description=__doc__)
    add, names = parser.add_argument, ", ".join([*sections, "fit"])
    add("sections", nargs="*", metavar="SECTION", help=f"{names}; by default all but gpu and fit")
    add("--quick", action="store_true", help="one short timing a case, and one seed for fit")
    add("--case", default="", metavar="TEXT", help="only cases or tables whose name holds TEXT")
    add("--scale", type=float, default=1.0, help="multiplies layer sizes and training rows")
    add("--seed", type=int, default=0, help="for the timed cases' data, masks and weights")
    add(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=process_time,
        default=perf_counter,
        help="for a busy machine: time the one-core cases by processor time, which hides waiting",
    )
    add("--verbose", action="store_true", help="show the time of each variant of each peer")
    add("--tables", type=Path, metavar="DIR", help="fit: NAME.train.csv and NAME.test.csv files")
    add("--peer-results", type=Path, metavar="JSON", help="fit: reuse and save PyTorch's results")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - {*sections, "fit"}:
        parser.error(f"there is no section {min(unknown)}. Choose from {names}.")
    if "gpu" in arguments.sections and len(arguments.sections) > 1:
        parser.error("gpu moves JAX to the card, so run it alone.")
    if not 0 < arguments.scale <= 4 or arguments.seed < 0:
        parser.error("--scale must be above 0 and at most 4, and --seed at least 0.")
    return arguments


if __name__ == "__main__":
    with on_cores(1):
        main()
