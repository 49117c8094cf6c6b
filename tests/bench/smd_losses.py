"""Prints the tables of docs/smd.md: where default SMD and Adam end, from each initial rate.

usage: smd_losses.py [--seed S] [--rates R,R,...] [WORD...]   Only the problems that hold a word.
"""

import argparse
import ctypes
import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from harness import DATA, call, create, destroy, fashion_mnist
from sklearn import datasets

RATES = "1e-4,1e-3,1e-2,0.1,1,10,100"
ADAM_RATES = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 1.0, 10.0)
FLOAT32 = 1


def dense(x: np.ndarray, y: np.ndarray | None):
    """A dataset, and the arrays that it borrows."""
    x = np.ascontiguousarray(x, np.float32)
    data = create("dataset_create_dense", None, FLOAT32, *x.shape, x)
    if y is not None and y.dtype == np.int32:
        call("dataset_set_labels", data, int(y.max()) + 1, len(y), y)
    elif y is not None:
        y = y.astype(np.float32)
        call("dataset_set_targets", data, FLOAT32, len(y), 1, y)
    return data, x, y


@functools.cache
def fashion():
    return dense(*fashion_mnist())


@functools.cache
def images():
    return dense(fashion()[1], None)


@functools.cache
def a9a():
    x, y = datasets.load_svmlight_file(str(DATA / "a9a.gz"))
    arrays = x.indptr.astype(np.int64), x.indices.astype(np.int32), (y > 0).astype(np.int32)
    data = create("dataset_create_csr", None, FLOAT32, *x.shape, *arrays[:2], None)
    call("dataset_set_labels", data, 2, len(y), arrays[2])
    return data, arrays


@functools.cache
def diabetes():
    return dense(*datasets.load_diabetes(return_X_y=True, scaled=False))


@functools.cache
def cancer():
    x, y = datasets.load_breast_cancer(return_X_y=True)
    return dense(x, y.astype(np.int32))


@functools.cache
def digits():
    x, y = datasets.load_digits(return_X_y=True)
    return dense(x, y.astype(np.int32))


@functools.cache
def wine():
    """The alcohol content, from the other measurements."""
    x = datasets.load_wine().data
    return dense(x[:, 1:], x[:, 0])


@functools.cache
def shirts():
    """One class in a hundred."""
    _, x, y = fashion()
    keep = (y != 6) | (np.arange(len(y)) % 11 == 0)
    return dense(x[keep], (y[keep] == 6).astype(np.int32))


@dataclass
class Problem:
    data: Callable
    model: str
    run: str = "epochs=2 batch=64"
    regularizer: str = ""
    step: str = ""


ONLINE = "epochs=5 batch=1"
PROBLEMS = {
    "softmax": Problem(fashion, "logistic"),
    "784-64-10": Problem(fashion, "mlp hidden=64"),
    "a9a, dense steps": Problem(a9a, "logistic", ONLINE, "l2 alpha=1e-4"),
    "a9a, lazy steps": Problem(a9a, "logistic", ONLINE, "l2 alpha=1e-4", "sparse=lazy"),
    "a9a, L1": Problem(a9a, "logistic", "epochs=5 batch=16", "l1 alpha=1e-3"),
    "a9a, hinge": Problem(a9a, "linear loss=hinge", "epochs=5 batch=16", "l2 alpha=1e-4"),
    "softmax, batch 4": Problem(fashion, "logistic", "epochs=1 batch=4"),
    "784-64-10, batch 1024": Problem(fashion, "mlp hidden=64", "epochs=5 batch=1024"),
    "784-64-10, Hessian": Problem(fashion, "mlp hidden=64", "epochs=2 batch=64 curvature=hessian"),
    "784-64-10, dropout": Problem(fashion, "mlp hidden=64 dropout=0.3"),
    "784-64-10, 10 epochs": Problem(fashion, "mlp hidden=64", "epochs=10 batch=64"),
    "784-256-128-10": Problem(fashion, "mlp hidden=256,128", "epochs=2 batch=128"),
    "four tanh layers": Problem(fashion, "mlp hidden=64,64,64,64 activation=tanh"),
    "two sigmoid layers": Problem(fashion, "mlp hidden=64,64 activation=sigmoid"),
    "autoencoder": Problem(images, "autoencoder hidden=32", "epochs=1 batch=64"),
    "shirts, 1 in 100": Problem(shirts, "logistic", "epochs=1 batch=8"),
    "raw diabetes, linear": Problem(diabetes, "linear", "epochs=200 batch=16"),
    "raw diabetes, MLP": Problem(diabetes, "mlp hidden=32", "epochs=200 batch=16"),
    "raw digits, MLP": Problem(digits, "mlp hidden=32,32 input_dropout=0.2", "epochs=30 batch=32"),
    "raw wine, Huber": Problem(wine, "linear loss=huber", "epochs=300 batch=8"),
    "raw breast cancer": Problem(cancer, "logistic", "epochs=200 batch=16"),
}


def final_objective(problem: Problem, method: str, seed: int) -> float:
    """The loss plus penalties over the training data, or infinity if a step was refused."""
    data = problem.data()[0]
    linear = problem.model.startswith(("linear", "logistic"))
    model = create("model_create", None, problem.model + ("" if linear else f" seed={seed}"), data)
    objective = create("model_objective", model, data)
    spec, method = f"{problem.run} seed={seed}", f"{method} {problem.step}"
    trainer = create("trainer_create", None, spec, method, objective)
    if problem.regularizer:
        regularizer = create("regularizer_create", None, problem.regularizer)
        call("trainer_regularize", trainer, regularizer)
        destroy("regularizer", regularizer)
    value = ctypes.c_double()
    try:
        call("trainer_run", trainer, None, None, ctypes.byref(ctypes.c_int32()))
        call("trainer_objective_value", trainer, ctypes.byref(value))
    except RuntimeError:
        value.value = np.inf
    for noun, handle in (("trainer", trainer), ("objective", objective), ("model", model)):
        destroy(noun, handle)
    return value.value


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rates", default=RATES)
    parser.add_argument("words", nargs="*", default=[""])
    arguments = parser.parse_args()
    rates = arguments.rates.split(",")
    print("| problem |", " | ".join(rates), "| Adam at its best (lr) |")
    print("|---" * (len(rates) + 2) + "|")
    for name, problem in PROBLEMS.items():
        missing = problem.data is a9a and not (DATA / "a9a.gz").exists()
        if missing or not any(word in name for word in arguments.words):
            continue
        end = functools.partial(final_objective, problem, seed=arguments.seed)
        ours = " | ".join(f"{end(f'smd lr={rate}'):#.4g}" for rate in rates)
        best, rate = min((end(f"adam lr={rate}"), rate) for rate in ADAM_RATES)
        print(f"| {name} | {ours} | {best:#.4g} ({rate:g}) |", flush=True)


if __name__ == "__main__":
    main()
