"""ferrelm beside numpy, hpelm, scikit-elm, PLSSVD and pandas, as a user calls each.

The sides take turns, each in a process of its own, on the same arrays and the same two threads.
"""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from arrays import written
from contest import markdown, publish
from threadpoolctl import threadpool_info
from works import PEAK_SIDE

THREADS = "2"
ELMS = ("hpelm", "scikit-elm")


@dataclass(frozen=True)
class Case:
    work: str
    data: str
    title: str
    #: The fastest counts.
    peers: tuple[str, ...]
    #: Of the matrix products, with a Gram matrix counted as one triangle.
    flops: float | None = None
    dtype: str = "float64"


def elm_flops(rows: int, inputs: int, neurons: int, outputs: int) -> float:
    return rows * neurons * (2 * inputs + neurons + 2 * outputs)


def ncelm_flops(rows: int, inputs: int, neurons: int, outputs: int) -> float:
    return 25 * (elm_flops(rows, inputs, neurons, outputs) + 10 * 4 * rows * neurons * outputs)


QSAR, LETTER = ncelm_flops(1055, 41, 50, 2), ncelm_flops(20_000, 16, 200, 26)
NARROW, IMAGES = elm_flops(20_000, 16, 1000, 26), elm_flops(60_000, 784, 2000, 10)
CASES = [
    Case("ncelm 50", "qsar-biodegradation", "NCELM, qsar, 25 learners of 50", ("numpy",), QSAR),
    Case("ncelm 200", "letter", "NCELM, letter, 25 learners of 200", ("numpy",), LETTER),
    Case("elm 1000", "letter", "ELM, letter, 1,000 neurons", ELMS, NARROW),
    Case("elm 1000", "letter", "the same, mixed precision", ELMS, NARROW, "float32"),
    Case("elm 2000", "fashion", "ELM, Fashion-MNIST, 2,000 neurons", ELMS, IMAGES),
    Case("elm 2000", "fashion", "the same, mixed precision", ELMS, IMAGES, "float32"),
    Case("svd exact", "narrow", "Exact SVD, 100,000 rows, 256 x 128", ("PLSSVD",), 2e5 * 256 * 128),
    Case("svd track", "wide", "Tracked SVD, 20,000 rows, 2,048 x 1,024", ("PLSSVD",)),
    Case("predict 20000", "letter", "Predict letter, 1,000 neurons", ELMS, 4e7 * (16 + 26)),
    Case("predict 1", "letter", "the same, one row", ELMS),
    Case("csv read", "numbers", "`inspect` a CSV file of 1,000,000 x 20", ("pandas",)),
]


def in_turn(lines: list[list[str]], rounds: int) -> list[list[float]]:
    """For each line of arguments to works.py, its median seconds, bytes and score."""
    script = [sys.executable, "-W", "ignore", str(Path(__file__).with_name("works.py"))]
    limits = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
    environment = os.environ | dict.fromkeys(limits, THREADS)

    def reading(line: list[str]) -> list[float]:
        printed = subprocess.check_output(script + line, env=environment, text=True)
        return [float(number) for number in printed.splitlines()[-1].split()]

    medians: list[list[float]] = np.median(
        [[reading(line) for line in lines] for _ in range(rounds)], axis=0
    ).tolist()
    return medians


def duration(seconds: float) -> str:
    if seconds >= 0.1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.0f} µs"


def row(case: Case, peak: float, options: argparse.Namespace) -> list[str]:
    folder = written(case.data, options.data, options.fashion)
    sides = ["ferrelm", *case.peers]
    lines = [[side, *case.work.split(), case.dtype, str(folder)] for side in sides]
    ours, *others = in_turn(lines, options.rounds)
    theirs, peer = min(zip(others, case.peers, strict=True))
    cells = [
        case.title,
        duration(ours[0]),
        f"{peer}, {duration(theirs[0])}",
        f"{theirs[0] / ours[0]:.2f}",
        f"{case.flops / ours[0] / peak:.0%}" if case.flops else "",
        f"{ours[1] / 1e6:.0f} / {theirs[1] / 1e6:.0f}",
        f"{round(ours[2], 3):,.10g} / {round(theirs[2], 3):,.10g}",
    ]
    print(*cells, sep="  ", file=sys.stderr)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask bench speed", description=__doc__)
    add = parser.add_argument
    add("only", nargs="?", default="", help="the works that start so; the docs stay as they are")
    add("--rounds", type=int, default=3, help="how often each side runs")
    add("--data", type=Path, default=os.environ.get("FERRELM_DATA"), help="has the folder tables")
    add("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist", help="its four files")
    options = parser.parse_args()
    if options.data is None:
        parser.error("pass --data or set FERRELM_DATA; docs/architecture.md lists the tables")

    dtypes = ["float64", "float32"]
    products = in_turn([["numpy", "peak", "", dtype, "."] for dtype in dtypes], options.rounds)
    peaks = {dtype: 2 * PEAK_SIDE**3 / it[0] for dtype, it in zip(dtypes, products, strict=True)}
    kernels = {it["architecture"] for it in threadpool_info() if it["internal_api"] == "openblas"}
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    machine = (
        f"On {THREADS} threads of an {cpu}, OpenBLAS chose its {' and '.join(sorted(kernels))} "
        f"kernel, and reached {peaks['float64'] / 1e9:.0f} GFLOP/s in `f64` and "
        f"{peaks['float32'] / 1e9:.0f} in `f32`.\n\n"
    )
    print(machine, file=sys.stderr)
    rows = [row(it, peaks[it.dtype], options) for it in CASES if it.work.startswith(options.only)]
    header = ["work", "ferrelm", "fastest peer", "speed-up", "share of OpenBLAS's rate"]
    if not options.only:
        table = markdown([*header, "MB, ours / peer", "score, ours / peer"], rows)
        publish("docs/speed.md", "speed", machine + table)


if __name__ == "__main__":
    main()
