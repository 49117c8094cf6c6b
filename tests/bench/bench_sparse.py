"""Sparse linear models and the chain CRF, beside scikit-learn, CRFsuite and LIBLINEAR.

The CRF needs conll2000-train.txt.gz, and the whole-process row a9a.gz, in the data folder.
"""

import gzip
import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pycrfsuite
from harness import BUILD, DATA, DTYPES, Row, agree, best_time, call, create, destroy, get
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression, SGDClassifier

EPOCHS = 3


def train(data, model_spec: str, spec: str, method: str, penalty: str) -> np.ndarray:
    """A whole run, from a dataset, which it destroys, to the weights."""
    model = create("model_create", None, model_spec, data)
    objective = create("model_objective", model, data)
    regularizer = create("regularizer_create", None, penalty)
    trainer = create("trainer_create", None, spec, method, objective)
    call("trainer_regularize", trainer, regularizer)
    call("trainer_run", trainer, None, None, None)
    dtype = int(get("model", model, "dtype"))
    w = np.empty(int(get("model", model, "n")), np.float32 if dtype == 1 else np.float64)
    call("trainer_result", trainer, dtype, w.size, w)
    handles = {"trainer": trainer, "regularizer": regularizer, "objective": objective}
    for noun, handle in (handles | {"model": model, "dataset": data}).items():
        destroy(noun, handle)
    return w


def logistic_objective(x, y, w, bias: float, penalty: str, alpha: float) -> float:
    w = w.astype(np.float64)
    size = np.abs(w).sum() if penalty == "l1" else w @ w / 2
    return np.logaddexp(0, (1 - 2 * y) * (x @ w + bias)).mean() + alpha * size


def documents(count: int, columns: int = 47_236, length: int = 75):
    """Rows of the size of RCV1's, of about unit norm, and labels from a logistic model."""
    random = np.random.default_rng(1)
    draws = random.integers(0, columns - length + 1, (count, length), dtype=np.int32)
    indices = np.sort(draws, axis=1) + np.arange(length, dtype=np.int32)
    values = random.random(count * length, dtype=np.float32) / 5
    x = sparse.csr_matrix((values, indices.ravel(), np.arange(count + 1) * length))
    margins = x @ random.normal(scale=4, size=columns) + random.logistic(size=count)
    return x, (margins > 0).astype(np.int32)


def online_row(x, y, penalty: str, shuffle: bool) -> Row:
    """Each side is timed from arrays to weights, with its checks of the input."""
    alpha, lr, offsets, result = 1e-6, 0.1, x.indptr.astype(np.int64), {}

    def ours() -> None:
        data = create(
            "dataset_create_csr", None, DTYPES[x.dtype], *x.shape, offsets, x.indices, x.data
        )
        call("dataset_set_labels", data, 2, y.size, y)
        spec = f"epochs={EPOCHS} batch=1 order={'shuffle' if shuffle else 'sequential'}"
        result["w"] = train(data, "logistic", spec, f"sgd lr={lr}", f"{penalty} alpha={alpha}")

    peer = SGDClassifier(
        "log_loss",
        penalty=penalty,
        alpha=alpha,
        learning_rate="constant",
        eta0=lr,
        max_iter=EPOCHS,
        tol=None,
        shuffle=shuffle,
        random_state=1,
    )
    seconds, peer_seconds = (best_time(work, 0, 2) for work in (ours, lambda: peer.fit(x, y)))

    # scikit-learn moves the bias of a sparse model at a hundredth of the rate.
    agree(f"online logistic, {penalty}", result["w"][:-1], peer.coef_[0], 0.1)
    order = "shuffled" if shuffle else "in order"
    work = f"online logistic epoch, 400,000 × 47,236, {penalty}, {order}, {x.dtype}"
    return Row(work, seconds / EPOCHS, "scikit-learn", peer_seconds / EPOCHS)


def attributes(sentence: list[list[str]], at: int) -> list[str]:
    """The usual 19: runs of words and of tags within two tokens."""
    runs = [(0, first, 1) for first in range(-2, 3)] + [(0, -1, 2), (0, 0, 2)]
    runs += [(1, first, size) for size in (1, 2, 3) for first in range(-2, 4 - size)]

    def cell(t: int, column: int) -> str:
        if 0 <= t < len(sentence):
            return sentence[t][column]
        return f"<{t if t < 0 else t - len(sentence)}>"

    return [
        f"{number} " + " ".join(cell(at + first + k, column) for k in range(size))
        for number, (column, first, size) in enumerate(runs)
    ]


def crfsuite_run(sentences, tokens, alpha: float) -> tuple[float, float]:
    """The seconds of its quickest pass, and its last pass's mean loss plus penalty."""
    trainer = pycrfsuite.Trainer("l2sgd", verbose=False)
    for sentence, features in zip(sentences, tokens, strict=True):
        trainer.append(features, [token[2] for token in sentence])
    trainer.set_params(
        {
            "c2": alpha * len(sentences) / 2,
            "max_iterations": EPOCHS,
            "calibration.eta": 0.1,
            "calibration.candidates": 1,
            "calibration.max_trials": 1,
            "feature.possible_states": True,
            "feature.possible_transitions": True,
        }
    )
    trainer.train("")
    log = "".join(trainer.logparser.log)
    seconds = re.findall(r"Seconds required for this iteration: (\S+)", log)
    return min(map(float, seconds)), float(re.findall(r"Loss: (\S+)", log)[-1]) / len(sentences)


def crf_rows():
    with gzip.open(DATA / "conll2000-train.txt.gz", "rt") as file:
        blocks = file.read().strip().split("\n\n")
    sentences = [[line.split() for line in block.splitlines()] for block in blocks]
    tokens = [[attributes(s, at) for at in range(len(s))] for s in sentences]
    names = {}
    indices = [names.setdefault(a, len(names)) for s in tokens for token in s for a in token]
    indices = np.array(indices, np.int32)
    classes, labels = np.unique([token[2] for s in sentences for token in s], return_inverse=True)
    labels, offsets = labels.astype(np.int32), np.arange(labels.size + 1) * 19
    starts = np.cumsum([0, *map(len, sentences)])
    alpha = 1 / len(sentences)
    peer_seconds, peer_objective = crfsuite_run(sentences, tokens, alpha)

    for dtype, code in DTYPES.items():
        data = create(
            "dataset_create_csr", None, code, labels.size, len(names), offsets, indices, None
        )
        call("dataset_set_labels", data, classes.size, labels.size, labels)
        call("dataset_set_sequences", data, len(sentences), starts)
        method = f"sgd lr=0.1 schedule=inverse_time period={round(10 / alpha)}"
        seconds, objective = timed_passes(data, method, alpha, dtype)
        agree("the CRF's objective", objective, peer_objective, 0.03)
        yield Row(f"CRF SGD pass, CoNLL-2000, {dtype}", seconds, "CRFsuite", peer_seconds)


def timed_passes(data, method: str, alpha: float, dtype) -> tuple[float, float]:
    """What crfsuite_run gives, for gdn."""
    model = create("model_create", None, "crf", data)
    objective = create("model_objective", model, data)
    trainer = create("trainer_create", None, "epochs=0 batch=1", method, objective)
    call("trainer_regularize", trainer, create("regularizer_create", None, f"l2 alpha={alpha}"))
    seconds = []
    for epochs in range(1, EPOCHS + 1):
        call("trainer_set", trainer, "epochs", float(epochs))
        start = time.perf_counter()
        call("trainer_run", trainer, None, None, None)
        seconds.append(time.perf_counter() - start)
    w = np.empty(int(get("model", model, "n")), dtype)
    call("trainer_result", trainer, DTYPES[dtype], w.size, w)
    return min(seconds), get("trainer", trainer, "loss") + alpha / 2 * float(w @ w)


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def a9a_row(folder: Path) -> Row:
    """Each side gets the loosest setting that ends within 1e-4 of the optimum."""
    alpha, path, saved = 1e-4, folder / "a9a", folder / "model"
    path.write_bytes(gzip.decompress((DATA / "a9a.gz").read_bytes()))
    x, y = load_svmlight_file(str(path))
    y, cost = (y > 0).astype(np.int32), 1 / (alpha * y.size)
    best = LogisticRegression(C=cost, solver="newton-cholesky", tol=1e-10).fit(x, y)
    goal = logistic_objective(x, y, best.coef_[0], best.intercept_[0], "l2", alpha) + 1e-4

    def liblinear_reaches(command) -> bool:
        run(*command)
        header, weights = saved.read_text().split("\nw\n")
        w = np.array(weights.split(), float) * (1 if "label 1 " in header else -1)
        return logistic_objective(x, y, w[:-1], w[-1], "l2", alpha) <= goal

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
    if threads > 1:  # online steps follow one another, on every side
        return
    x, y = documents(400_000)
    for penalty in ("l2", "l1"):
        yield online_row(x, y, penalty, shuffle=True)
    yield online_row(x, y, "l2", shuffle=False)
    yield online_row(x.astype(np.float64), y, "l2", shuffle=True)
    if (DATA / "conll2000-train.txt.gz").exists():
        yield from crf_rows()
    if (DATA / "a9a.gz").exists() and shutil.which("liblinear-train"):
        with tempfile.TemporaryDirectory() as folder:
            yield a9a_row(Path(folder))
