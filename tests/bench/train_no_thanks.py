"""Trains house:strong's No Thanks! network and writes its weights: python -m tests.bench.train_no_thanks

It needs gcc, and a few minutes of one core. The dice are fixed, but another compiler or processor rounds differently,
and so ends with other weights.
"""

import argparse
import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).with_suffix(".c")
WEIGHTS = SOURCE.parents[2] / "clients/house/madang_house/no_thanks/weights.npz"
UPDATES = 80_000
FAST = ("-O3", "-march=native", "-ffast-math", "-funroll-loops", "-fno-loop-unroll-and-jam")
SHAPES = {"w1": (88, 96), "b1": (96,), "w2": (96, 32), "b2": (32,), "take": (32,), "value": (32,), "bias": (2,)}


def build(folder, flags=FAST):
    program = Path(folder, "train")
    subprocess.run(["gcc", *flags, "-fno-strict-aliasing", SOURCE, "-o", program, "-lm"], check=True)
    return program


def save(data, path):
    ends = np.cumsum([math.prod(shape) for shape in SHAPES.values()])
    parts = np.split(np.frombuffer(data, np.float32).astype(np.float16), ends[:-1])
    np.savez(path, **{name: part.reshape(shape) for (name, shape), part in zip(SHAPES.items(), parts, strict=True)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=UPDATES, help="each from 2,048 decisions or a few more")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        save(subprocess.check_output([build(folder), "train", str(flags.updates)]), flags.out)


if __name__ == "__main__":
    main()
