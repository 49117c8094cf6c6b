"""Linear models on CSR data, beside scikit-learn, SciPy, PyTorch and LIBLINEAR.

The whole-process row needs a9a.gz in the data folder.
"""

import contextlib
import ctypes
import gzip
import json
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from harness import BUILD, DATA, DTYPES, Row, agree, best_time, bind, call, create, destroy, get
from scipy import sparse, special
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression, SGDClassifier

EPOCHS, LR, ALPHA = 3, 0.1, 1e-6

warnings.filterwarnings("ignore", "Sparse")


class Documents:
    """Rows of about unit norm, and labels from a linear model. The default has RCV1's size."""

    def __init__(self, count=400_000, columns=47_236, length=75, classes=2, dtype=np.float32):
        random = np.random.default_rng(1)
        draws = random.integers(0, columns - length + 1, (count, length), dtype=np.int32)
        indices = np.sort(draws, axis=1) + np.arange(length, dtype=np.int32)
        values = random.random(count * length, dtype=dtype) * (3 / length) ** 0.5
        self.offsets = np.arange(count + 1) * length
        self.x = sparse.csr_matrix((values, indices.ravel(), self.offsets), (count, columns))
        scores = self.x @ random.normal(scale=3, size=(columns, classes)).astype(dtype)
        self.y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1).astype(np.int32)
        self.classes, self.code = classes, DTYPES[self.x.dtype]
        self.name = f"{count:,} × {columns:,}, {length} a row, {self.x.dtype}"
        self.name += f", {classes} classes" if classes > 2 else ""

    @contextlib.contextmanager
    def objective(self, spec: str, threads: int = 1):
        """A model's objective on these rows, and zeros for its weights."""
        x, context = self.x, create("context_create", f"threads={threads}")
        arrays = self.offsets, x.indices, x.data
        data = create("dataset_create_csr", context, self.code, *x.shape, *arrays)
        call("dataset_set_labels", data, self.classes, self.y.size, self.y)
        model = create("model_create", context, spec, data)
        objective = create("model_objective", model, data)
        yield objective, np.zeros(int(get("model", model, "n")), x.dtype)
        handles = {"objective": objective, "model": model, "dataset": data, "context": context}
        for noun, handle in handles.items():
            destroy(noun, handle)

    def train(self, model: str, spec: str, method: str, penalty: str, result: dict) -> None:
        """A whole run, from arrays to weights."""
        with self.objective(model) as (objective, w):
            trainer = create("trainer_create", None, spec, method, objective)
            regularizer = create("regularizer_create", None, f"{penalty} alpha={ALPHA}")
            call("trainer_regularize", trainer, regularizer)
            call("trainer_run", trainer, None, None, None)
            call("trainer_result", trainer, self.code, w.size, w)
            destroy("regularizer", regularizer)
            destroy("trainer", trainer)
        result["w"] = w


def online_row(data: Documents, penalty="l2", shuffle=True, average=False) -> Row:
    """Each side is timed from arrays to weights, with its checks of the input. With more than two
    classes, the loss that both have is the hinge, of each class against the rest."""
    loss, result = "logistic" if data.classes == 2 else "hinge", {}
    model = "logistic" if data.classes == 2 else "linear loss=hinge"
    spec = f"epochs={EPOCHS} batch=1 order={'shuffle' if shuffle else 'sequential'}"
    method = f"sgd lr={LR} average={'polyak' if average else 'none'}"

    # scikit-learn moves a sparse model's bias at a hundredth of the rate, so the runs
    # that are in order, and can agree closely, have none.
    biased = shuffle
    peer = SGDClassifier(
        "log_loss" if data.classes == 2 else "hinge",
        penalty=penalty,
        alpha=ALPHA,
        fit_intercept=biased,
        learning_rate="constant",
        eta0=LR,
        max_iter=EPOCHS,
        tol=None,
        shuffle=shuffle,
        average=average,
        random_state=1,
    )
    model += f" bias={int(biased)}"
    seconds = best_time(lambda: data.train(model, spec, method, penalty, result), 0, 2)
    peer_seconds = best_time(lambda: peer.fit(data.x, data.y), 0, 1)
    order = "shuffled" if shuffle else "in order"
    work = f"online {'averaged ' * average}{loss} epoch, {data.name}, {penalty}, {order}"
    ours, theirs = result["w"][: peer.coef_.size], peer.coef_.T.ravel()
    if data.classes == 2 and penalty == "l2" and not shuffle:
        agree(work, ours, theirs, 0.03)  # in float32, scikit-learn's 1 - lr·α is 1% off by the end
    else:  # orders, rounding at the hinge's kink, and the two forms of L1 make the runs drift apart
        agree(work, ours @ theirs / np.linalg.norm(ours), np.linalg.norm(theirs), 0.01)
        agree(work, np.linalg.norm(ours), np.linalg.norm(theirs), 0.1)
    return Row(work, seconds / EPOCHS, "scikit-learn", peer_seconds / EPOCHS)


def slopes(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean logistic loss's derivatives by the scores."""
    if z.ndim == 1:
        return (special.expit(z) - y.astype(z.dtype)) / len(y)
    p = special.softmax(z, axis=1)
    p[np.arange(len(y)), y] -= 1
    return p / len(y)


def peer_shaped(data: Documents, w: np.ndarray) -> np.ndarray:
    return w if data.classes == 2 else w.reshape(-1, data.classes)


def batch_row(data: Documents, batch: int) -> Row:
    """SciPy's batches are cut, and transposed, before its clock starts."""
    result, cuts = {}, [slice(at, at + batch) for at in range(0, len(data.y), batch)]
    batches = [(data.x[cut], data.x[cut].T, data.y[cut]) for cut in cuts]

    def theirs() -> None:
        w = peer_shaped(data, np.zeros_like(result["w"]))
        for x, transposed, y in batches:
            w *= 1 - LR * ALPHA
            w -= transposed @ (LR * slopes(x @ w, y))
        result["peer"] = w.ravel()

    spec = f"epochs=1 batch={batch} order=sequential"
    seconds = best_time(lambda: data.train("logistic bias=0", spec, f"sgd lr={LR}", "l2", result))
    peer_seconds = best_time(theirs, 0, 1)
    work = f"logistic epoch at batch {batch:,}, {data.name}"
    agree(work, result["w"], result["peer"], 1e-3)
    return Row(work, seconds, "SciPy", peer_seconds)


def gradient_row(data: Documents, threads: int) -> Row:
    """The peers skip the loss itself, and PyTorch gets a second, transposed copy of the data."""
    x, y = data.x, data.y
    torch.set_num_threads(threads)
    forward, back = (
        torch.sparse_csr_tensor(*map(torch.from_numpy, (m.indptr, m.indices, m.data)), m.shape)
        for m in (x, x.T.tocsr())
    )
    with data.objective("logistic bias=0", threads) as (objective, g):
        w = np.random.default_rng(2).normal(size=g.size).astype(g.dtype)
        loss = ctypes.byref(ctypes.c_double())
        ours = bind("objective_evaluate", objective, 0, None, 0, data.code, w.size, w, loss, g)
        seconds = best_time(ours)
    w = peer_shaped(data, w)
    peers = {
        "SciPy": lambda: x.T @ slopes(x @ w, y),
        "PyTorch": lambda: (
            back @ torch.from_numpy(slopes((forward @ torch.from_numpy(w)).numpy(), y))
        ),
    }
    work = f"logistic gradient, {data.name}"
    for peer in peers.values():
        agree(work, g, peer().ravel(), 1e-3)
    peer_seconds, name = min((best_time(peer, 0, 2), name) for name, peer in peers.items())
    return Row(work, seconds, name, peer_seconds)


def logistic_objective(x, y, w, bias: float, alpha: float) -> float:
    return np.logaddexp(0, (1 - 2 * y) * (x @ w + bias)).mean() + alpha / 2 * w @ w


def run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def a9a_row(folder: Path) -> Row:
    """Each side gets the loosest setting that ends within 1e-4 of the optimum."""
    alpha, path, saved = 1e-4, folder / "a9a", folder / "model"
    path.write_bytes(gzip.decompress((DATA / "a9a.gz").read_bytes()))
    x, y = load_svmlight_file(str(path))
    y, cost = (y > 0).astype(np.int32), 1 / (alpha * y.size)
    best = LogisticRegression(C=cost, solver="newton-cholesky", tol=1e-10).fit(x, y)
    goal = logistic_objective(x, y, best.coef_[0], best.intercept_[0], alpha) + 1e-4

    def liblinear_reaches(command) -> bool:
        run(*command)
        header, weights = saved.read_text().split("\nw\n")
        w = np.array(weights.split(), float) * (1 if "label 1 " in header else -1)
        return logistic_objective(x, y, w[:-1], w[-1], alpha) <= goal

    def gdn_reaches(command) -> bool:
        return json.loads(run(*command).splitlines()[-1])["objective"] <= goal

    def seconds(commands, reaches) -> float:
        command = next(filter(reaches, commands))
        return best_time(lambda: run(*command))

    theirs = ("liblinear-train", "-q", "-B", 1, "-c", cost)
    peer = min(
        seconds(
            ((*theirs, "-s", solver, "-e", 2.0**-k, path, saved) for k in range(-3, 16)),
            liblinear_reaches,
        )
        for solver in (0, 7)
    )
    ours = (BUILD / "gdn", "train", path, "--model", "logistic", "--optimizer", "lbfgs", "--json")
    ours += ("--regularizer", f"l2 alpha={alpha}", "--out", saved)
    own = seconds(((*ours, "--epochs", k) for k in range(20, 100, 2)), gdn_reaches)
    return Row("a9a to within 1e-4 of the optimum, whole process", own, "LIBLINEAR", peer)


def rows(threads: int):
    usual, many = Documents(), Documents(50_000, classes=20)
    short, long = Documents(400_000, 1_001, 5), Documents(10_000, 2_000_003, 1_000)
    double, three = Documents(200_000, dtype=np.float64), Documents(200_000, 1_001, 13, 3)
    for data in (usual, double, short, long, three, many):
        yield gradient_row(data, threads)
    if threads > 1:  # steps follow one another, on every side
        return
    yield online_row(usual)
    yield online_row(usual, "l1")
    yield online_row(double)
    for data in (usual, short, long, three, many):
        yield online_row(data, shuffle=False)
    yield online_row(long, "l1", shuffle=False)
    yield online_row(double, shuffle=False, average=True)
    for data, batch in ((double, 32), (usual, 1024), (three, 1024), (many, 256)):
        yield batch_row(data, batch)
    if (DATA / "a9a.gz").exists() and shutil.which("liblinear-train"):
        with tempfile.TemporaryDirectory() as folder:
            yield a9a_row(Path(folder))
