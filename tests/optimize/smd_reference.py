"""Writes smd_reference.h: the published rule of SMD, in NumPy, on a small logistic regression.

usage: smd_reference.py | clang-format-22 > smd_reference.h
"""

import numpy as np

N, STEPS = 19, 100
LR, MU, LAMBDA = 0.2, 4.0, 0.95
# A regularizer's spec, its L2 strength, and what it does to z after a step with gains eta.
CASES = [
    ("", 0.0, None),
    ("l2 alpha=0.1", 0.1, None),
    ("l1 alpha=0.02", 0.0, lambda z, eta: np.sign(z) * np.maximum(np.abs(z) - 0.02 * eta, 0)),
    ("box lower=-0.25 upper=0.25", 0.0, lambda z, _: np.clip(z, -0.25, 0.25)),
]


def derivatives(t, w, v):
    """g and Hv of log(1 + exp(−x·w)), for the example of step t."""
    i = np.arange(N)
    x = np.sin(0.7 * (t % 23) * (i + 1) + i) + 0.2 * np.cos(i)
    p = 1 / (1 + np.exp(x @ w))
    return -p * x, p * (1 - p) * (x @ v) * x


def run(l2, prox):
    w, v, eta = 0.2 * np.cos(2.0 * np.arange(N)), np.zeros(N), np.full(N, LR)
    for t in range(STEPS):
        g, h = derivatives(t, w, v)
        g, h = g + l2 * w, h + l2 * v
        if prox:
            moved = prox(w - eta * g, eta)
            g = (w - moved) / eta
        eta = eta * np.maximum(0.5, 1 - MU * g * v)
        w = moved if prox else w - eta * g
        v = LAMBDA * v - eta * (g + LAMBDA * h)
        if prox:
            v[(w == 0) | (np.abs(w) == 0.25)] = 0
    return w, eta, v


def main() -> None:
    print("/* Written by smd_reference.py. */")
    print(f"enum {{ REFERENCE_N = {N}, REFERENCE_STEPS = {STEPS} }};")
    print(f'#define REFERENCE_SPEC "smd normalize=0 guard=0 lr={LR} mu={MU} lambda={LAMBDA}"')
    print("static const struct { const char *regularizer;")
    print("double w[REFERENCE_N], gain[REFERENCE_N], v[REFERENCE_N]; } references[] = {")
    for spec, l2, prox in CASES:
        arrays = ("{" + ", ".join(map(repr, array.tolist())) + "}" for array in run(l2, prox))
        print(f'{{"{spec}", {", ".join(arrays)}}},')
    print("};")


if __name__ == "__main__":
    main()
