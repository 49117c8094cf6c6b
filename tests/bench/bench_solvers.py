"""L-BFGS: its own cost beside libLBFGS's, and its evaluations beside SciPy's."""

import ctypes
import subprocess
from functools import partial

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.special
from harness import BUILD, DATA, DTYPES, Row, agree, call, create, destroy, get, program
from sklearn.datasets import load_svmlight_file

F64 = DTYPES[np.dtype(np.float64)]
EVALUATIONS = "evaluations"


def our_run(function, start, regularizer=None) -> list[float]:
    """The best objective after each evaluation. The last weight is spared the regularizer."""
    n, w, stop, history = len(start), start.copy(), ctypes.c_int32(), []
    solver = create("solver_create", None, "lbfgs memory=10", F64, n)
    if regularizer:
        handle = create("regularizer_create", None, regularizer)
        call("solver_regularize", solver, handle, 0, n - 1)
        destroy("regularizer", handle)
    call("solver_start", solver, F64, n, w)
    while not stop.value:
        call("solver_ask", solver, F64, n, w)
        loss, gradient = function(w)
        call("solver_tell", solver, float(loss), F64, n, gradient, ctypes.byref(stop))
        history.append(get("solver", solver, "objective"))
    destroy("solver", solver)
    return history


def scipy_run(function, start, bounds=None) -> list[float]:
    history = []

    def recorded(w):
        loss, gradient = function(w)
        history.append(loss)
        return loss, gradient

    options = {"maxcor": 10, "ftol": 0, "gtol": 0, "maxfun": 600, "maxls": 40}
    with np.errstate(over="ignore"):
        scipy.optimize.minimize(
            recorded, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
    return history


def evaluations_to(goal: float, history: list[float]) -> int | None:
    return next((count for count, loss in enumerate(history, 1) if loss <= goal), None)


def published_problems() -> Row:
    """gdn must solve every problem. One that SciPy does not solve counts for neither."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [BUILD / "bench" / "solver_problems"], stdin=pipe, stdout=pipe, text=True
    ) as server:

        def evaluate(index, w):
            print(index, *w.tolist(), file=server.stdin, flush=True)
            values = np.array(server.stdout.readline().split(), dtype=float)
            return values[0], values[1:]

        problems = [server.stdout.readline().split() for _ in range(int(server.stdout.readline()))]
        counts = []
        for index, (name, goal, *start) in enumerate(problems):
            arguments = partial(evaluate, index), np.array(start, dtype=float)
            ours = evaluations_to(float(goal), our_run(*arguments))
            theirs = evaluations_to(float(goal), scipy_run(*arguments))
            if ours is None:
                raise AssertionError(f"gdn does not solve {name}")
            if theirs is not None:
                counts.append((ours, theirs))
    ours, theirs = np.sum(counts, axis=0)
    work = f"L-BFGS on {len(counts)} Moré-Garbow-Hillstrom problems"
    return Row(work, ours, "SciPy", theirs, unit=EVALUATIONS)


def logistic_loss(path):
    """The mean loss as a function of the weights, the bias last, and how many there are."""
    x, y = load_svmlight_file(str(path))
    signed = (scipy.sparse.diags(y) @ scipy.sparse.hstack([x, np.ones((len(y), 1))])).tocsr()

    def function(w):
        margins = signed @ w
        gradient = -(signed.T @ scipy.special.expit(-margins)) / len(y)
        return np.logaddexp(0, -margins).mean(), gradient

    return function, signed.shape[1]


def with_l2(function, alpha, w):
    loss, gradient = function(w)
    pull = np.append(alpha * w[:-1], 0)
    return loss + pull @ w / 2, gradient + pull


def with_l1(function, alpha, parts):
    """SciPy has no l1, so each weight is the difference of two parts that are bounded at 0."""
    n = (len(parts) + 1) // 2
    loss, gradient = function(parts[:n] - np.append(parts[n:], 0))
    slopes = np.concatenate([gradient[:-1] + alpha, gradient[-1:], alpha - gradient[:-1]])
    return loss + alpha * (parts.sum() - parts[n - 1]), slopes


def real_data(file: str, kind: str, alpha: float, optimum: float) -> Row:
    """The optima are scikit-learn's, and gdn must reach them with its default tolerance."""
    function, n = logistic_loss(DATA / file)
    ours = our_run(function, np.zeros(n), f"{kind} alpha={alpha}")
    agree(f"{file} with {kind}", ours[-1], optimum, 2e-8)
    if kind == "l2":
        theirs = scipy_run(partial(with_l2, function, alpha), np.zeros(n))
    else:
        bounds = [(None if i == n - 1 else 0, None) for i in range(2 * n - 1)]
        theirs = scipy_run(partial(with_l1, function, alpha), np.zeros(2 * n - 1), bounds)
    counts = [evaluations_to(optimum + 1e-6, history) for history in (ours, theirs)]
    work = f"L-BFGS on {file.removesuffix('.gz')}, logistic with {kind}, to within 1e-6"
    return Row(work, counts[0], "SciPy", counts[1], unit=EVALUATIONS)


def rows(threads: int):
    for n in (2, 10, 100, 10_000, 1_000_000) if threads == 1 else (1_000_000,):
        seconds = program("solver_cost", n, threads)
        # The two take different steps, so they agree only in how far down they have come.
        agree("30 iterations", seconds["gdn_loss"], seconds["libLBFGS_loss"], 1)
        work = f"L-BFGS's own work in an iteration, {n:,} float64 weights, 10 pairs"
        yield Row(work, seconds["gdn"], "libLBFGS", seconds["libLBFGS"])
    if threads > 1:
        return
    yield published_problems()
    for case in (
        ("heart_scale", "l2", 1e-2, 0.36959564),
        ("a9a.gz", "l2", 1e-4, 0.32441304),
        ("a9a.gz", "l1", 1e-3, 0.34689835),
    ):
        if (DATA / case[0]).exists():
            yield real_data(*case)
