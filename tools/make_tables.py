"""Write the small tables in specs/. All are computed or generated here."""

import csv
from itertools import product
from pathlib import Path

import numpy as np

SPECS = Path(__file__).parent.parent / "specs"


def write(name, header, rows):
    with (SPECS / f"{name}.csv").open("w", newline="") as file:
        cells = ([f"{c:.6g}" if isinstance(c, float) else c for c in row] for row in rows)
        csv.writer(file, lineterminator="\n").writerows([header, *cells])


def adder():
    for bits in product((0, 1), repeat=4):
        total = 2 * bits[0] + bits[1] + 2 * bits[2] + bits[3]
        yield [2 * bit - 1 for bit in bits] + [total >> 2, total >> 1 & 1, total & 1]


def curves(rng):
    x = np.linspace(0, 1, 50)
    for name, y in {"cosine": x + np.cos(3 * np.pi * x), "sine": x + np.sin(2 * np.pi * x)}.items():
        for suffix, noise in {"": 0, "-noisy": 0.2}.items():
            seen = y + noise * y.std() * rng.standard_normal(len(x))
            scaled = 0.1 + 0.8 * (seen - seen.min()) / np.ptp(seen)
            write(name + suffix, ["x", "y"], zip(x, scaled, strict=True))


def surface(rng):
    a, b, c = rng.uniform(-1, 1, (3, 120)).round(3)
    return zip(a, b, c, (1 + 2 * a - b) * (0.5 + b + c), strict=True)


def seedlings(rng):
    for _ in range(180):
        soil = rng.choice(["clay", "loam", "sand"])
        water, light = round(rng.uniform(50, 450)), round(rng.uniform(2, 14), 1)
        wet = water + {"clay": 80, "loam": 0, "sand": -80}[soil] + rng.normal(0, 10)
        state = "rots" if wet > 360 else "wilts" if wet < 22 * light - 20 else "thrives"
        yield soil, water, light, state


def pumps(rng):
    flow, head = rng.uniform(20, 120, 400).round(1), rng.uniform(10, 60, 400).round(1)
    heat, age = rng.normal(40, 8, 400).round(1), rng.uniform(0, 15, 400).round(1)
    drive = rng.choice(["belt", "direct"], 400)
    power = 0.0036 * flow * head + 0.12 * age + 1.5 * (drive == "belt") + rng.normal(0.8, 0.2, 400)
    return zip(flow, head, heat, age, drive, power.round(2), strict=True)


def main():
    write("adder", ["a1", "a0", "b1", "b0", "carry", "s1", "s0"], adder())
    write("xor", ["a", "b", "xor"], [(a, b, a ^ b) for a, b in product((0, 1), repeat=2)])
    curves(np.random.default_rng(0))
    write("surface", ["a", "b", "c", "y"], surface(np.random.default_rng(1)))
    write(
        "seedlings", ["soil", "water_ml", "light_h", "state"], seedlings(np.random.default_rng(2))
    )
    columns = ["flow", "head", "temperature", "age", "drive", "power"]
    write("pumps", columns, pumps(np.random.default_rng(3)))


if __name__ == "__main__":
    main()
