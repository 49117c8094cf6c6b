"""An AdamW step from Python, through examples/ffi/gdn.py with all its checks, beside PyTorch."""

import functools
import importlib
import os
import sys
from pathlib import Path

import numpy as np
import torch
from harness import BUILD, Row, agree, best_time

os.environ["GDN_LIBRARY"] = str((BUILD / "libgdn.so").resolve())
sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "ffi"))
gdn = importlib.import_module("gdn")


def step_row(arrays, n):
    random = np.random.default_rng(0)
    w, g = (list(part) for part in random.normal(size=(2, arrays, n)).astype(np.float32))
    adam = gdn.Optimizer("adam lr=1e-3", w)
    adam.regularize("weight_decay alpha=0.01")
    if arrays == 1:
        ours = functools.partial(adam.step, w[0], g[0])
    else:
        ours = functools.partial(adam.step_arrays, w, g)

    parameters = [torch.tensor(part, requires_grad=True) for part in w]
    for parameter, part in zip(parameters, g, strict=True):
        parameter.grad = torch.from_numpy(part)
    theirs = torch.optim.AdamW(parameters, lr=1e-3, weight_decay=0.01, fused=True).step
    for _ in range(100):
        ours()
        theirs()
    agree("AdamW's weights", w, torch.stack(parameters).detach(), 1e-4)
    work = f"AdamW step through gdn.py, {arrays} × {n:,} float32"
    return Row(work, best_time(ours), "PyTorch fused", best_time(theirs))


def rows(threads):
    if threads == 1:
        torch.set_num_threads(1)
        for arrays, n in (1, 1_000), (1, 100_000), (20, 1_000):
            yield step_row(arrays, n)
