"""The chain CRF beside CRFsuite. It needs conll2000-train.txt.gz in the data folder."""

import gzip
import re
import time

import numpy as np
import pycrfsuite
from harness import DATA, DTYPES, Row, agree, call, create, destroy, get

PASSES, ITERATIONS = 3, 60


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


class Corpus:
    """The sentences as CRFsuite takes them, and as CSR arrays."""

    def __init__(self, path) -> None:
        with gzip.open(path, "rt") as file:
            blocks = file.read().strip().split("\n\n")
        sentences = [[line.split() for line in block.splitlines()] for block in blocks]
        self.tokens = [[attributes(s, at) for at in range(len(s))] for s in sentences]
        self.tags = [[token[2] for token in s] for s in sentences]
        names = {}
        indices = [names.setdefault(a, len(names)) for s in self.tokens for t in s for a in t]
        self.indices, self.columns = np.array(indices, np.int32), len(names)
        self.offsets = np.arange(0, len(indices) + 1, 19)
        self.starts = np.cumsum([0, *map(len, sentences)])
        self.alpha = 1 / len(sentences)


def crfsuite_run(corpus: Corpus, tags, method: str, settings: dict) -> tuple[list[float], float]:
    """The seconds of each pass, and the last one's mean loss plus penalty."""
    trainer = pycrfsuite.Trainer(method, verbose=False)
    for tokens, labels in zip(corpus.tokens, tags, strict=True):
        trainer.append(tokens, labels)
    every_weight = {"feature.possible_states": True, "feature.possible_transitions": True}
    trainer.set_params({"c2": 0.5} | every_weight | settings)
    trainer.train("")
    log = "".join(trainer.logparser.log)
    seconds = re.findall(r"Seconds required for this iteration: (\S+)", log)
    return list(map(float, seconds)), float(re.findall(r"Loss: (\S+)", log)[-1]) * corpus.alpha


def gdn_run(corpus: Corpus, tags, dtype, spec: str, method: str, goal: float = 0):
    """The same for gdn, which stops early at the goal."""
    classes, labels = np.unique(np.concatenate(tags), return_inverse=True)
    labels, shape = labels.astype(np.int32), (labels.size, corpus.columns)
    arrays = corpus.offsets, corpus.indices, None
    data = create("dataset_create_csr", None, DTYPES[dtype], *shape, *arrays)
    call("dataset_set_labels", data, classes.size, labels.size, labels)
    call("dataset_set_sequences", data, len(tags), corpus.starts)
    model = create("model_create", None, "crf", data)
    objective = create("model_objective", model, data)
    trainer = create("trainer_create", None, spec, method, objective)
    regularizer = create("regularizer_create", None, f"l2 alpha={corpus.alpha}")
    call("trainer_regularize", trainer, regularizer)
    seconds = []
    for epochs in range(1, 1 + int(get("trainer", trainer, "epochs"))):
        call("trainer_set", trainer, "epochs", float(epochs))
        start = time.perf_counter()
        call("trainer_run", trainer, None, None, None)
        seconds.append(time.perf_counter() - start)
        if (value := get("trainer", trainer, "loss")) <= goal:
            break
    if method != "lbfgs":  # whose loss already holds the penalty
        w = np.empty(int(get("model", model, "n")), dtype)
        call("trainer_result", trainer, DTYPES[dtype], w.size, w)
        value += corpus.alpha / 2 * float(w @ w)
    handles = {"trainer": trainer, "regularizer": regularizer, "objective": objective}
    for noun, handle in (handles | {"model": model, "dataset": data}).items():
        destroy(noun, handle)
    return seconds, value


def sgd_rows(corpus: Corpus, tags, work: str):
    """The quickest of a few passes, at the same rates on both sides."""
    one_rate = {"calibration.eta": 0.1, "calibration.candidates": 1, "calibration.max_trials": 1}
    peer, peer_value = crfsuite_run(corpus, tags, "l2sgd", one_rate | {"max_iterations": PASSES})
    method = f"sgd lr=0.1 schedule=inverse_time period={10 * len(tags)}"
    for dtype in DTYPES:
        seconds, value = gdn_run(corpus, tags, dtype, f"epochs={PASSES} batch=1", method)
        agree(work, value, peer_value, 0.03)
        yield Row(f"{work}, {dtype}", min(seconds), "CRFsuite", min(peer))


def lbfgs_rows(corpus: Corpus, tags, work: str):
    """The time to the objective that CRFsuite has after its iterations."""
    peer, goal = crfsuite_run(corpus, tags, "lbfgs", {"max_iterations": ITERATIONS})
    for dtype in DTYPES:
        seconds, value = gdn_run(corpus, tags, dtype, f"epochs={2 * ITERATIONS}", "lbfgs", goal)
        agree(work, value, goal, 0.03)
        yield Row(f"{work}, {dtype}", sum(seconds), "CRFsuite", sum(peer))


def rows(threads: int):
    path = DATA / "conll2000-train.txt.gz"
    if threads > 1 or not path.exists():  # CRFsuite has one thread
        return
    corpus = Corpus(path)
    phrases = [[tag if tag.endswith("-NP") else "O" for tag in tags] for tags in corpus.tags]
    yield from sgd_rows(corpus, corpus.tags, "CRF SGD pass, CoNLL-2000, 22 labels")
    yield from sgd_rows(corpus, phrases, "CRF SGD pass, CoNLL-2000, 3 labels")
    yield from lbfgs_rows(corpus, phrases, "CRF by L-BFGS to one objective, CoNLL-2000, 3 labels")
