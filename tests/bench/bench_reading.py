"""Reading files into float32 arrays, beside scikit-learn, pandas, NumPy and bare zlib."""

import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, FASHION, Row, agree, best_time, fashion_mnist, program
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file


def seconds_to_read(values, labels, *paths: Path) -> float:
    """gdn's time, once it is seen to have read what the peer did."""
    ours = program("reading", *paths)
    values = np.asarray(values, dtype=np.float64)
    classes = np.unique(labels, return_inverse=True)[1]
    agree(f"{paths[0].name}: values", ours["squares"], np.vdot(values, values), 1e-7)
    agree(
        f"{paths[0].name}: labels", [ours["rows"], ours["labels"]], [len(labels), sum(classes)], 0
    )
    return ours["seconds"]


def libsvm_row(work: str, path: Path) -> Row:
    def load():
        return load_svmlight_file(str(path), dtype=np.float32)

    x, y = load()
    return Row(work, seconds_to_read(x.data, y, path), "scikit-learn", best_time(load, rounds=2))


def csv_row(work: str, path: Path) -> Row:
    """pandas runs at its default precision, which is quicker than its exact one."""

    def load():
        return pd.read_csv(path, engine="c", na_filter=False)

    table = load()
    x = pd.get_dummies(table.iloc[:, :-1]).to_numpy(np.float32)
    ours = seconds_to_read(x, table.iloc[:, -1].to_numpy(), path)
    return Row(work, ours, "pandas", best_time(load, rounds=2))


def generated_rows(folder: Path):
    random = np.random.default_rng(1)
    count, each = 40_000, 75
    labels = random.integers(0, 2, count)

    indices = np.cumsum(random.integers(1, 630, (count, each)), axis=1).astype(np.int32)
    offsets = np.arange(0, count * each + 1, each, dtype=np.int32)
    x = sparse.csr_array((random.random(count * each), indices.ravel(), offsets))
    dump_svmlight_file(x, labels, str(folder / "large.svm"), zero_based=False)
    yield libsvm_row("read LIBSVM, 40,000 rows of 75 values", folder / "large.svm")

    numbers = pd.DataFrame(random.normal(size=(count, 50))).add_prefix("x").assign(y=labels)
    words = pd.DataFrame(random.choice(["north", "south", "east", "far west"], (count, 10)))
    for kind, table, style in (
        ("of 17 digits", numbers, {}),
        ("of 4 decimals", numbers, {"float_format": "%.4f"}),
        ("of small integers", (30 * numbers).astype(int), {}),
        ("and 10 quoted words", words.add_prefix("w").join(numbers.round(4)), {"quoting": 2}),
    ):
        table.to_csv(folder / "large.csv", index=False, **style)
        yield csv_row(f"read CSV, 40,000 rows of 50 numbers {kind}", folder / "large.csv")

    x, paths = random.random((count, 500)), (folder / "x.npy", folder / "y.npy")
    np.save(paths[0], x)
    np.save(paths[1], labels)
    peer = best_time(lambda: np.load(paths[0]).astype(np.float32))
    ours = seconds_to_read(x.astype(np.float32), labels, *paths)
    yield Row("read .npy, 40,000 × 500 float64", ours, "NumPy", peer)


def rows(threads: int):
    if threads > 1:
        return
    with tempfile.TemporaryDirectory() as folder:
        yield from generated_rows(Path(folder))
    if (DATA / "a9a.gz").exists():
        yield libsvm_row("read a9a, gzipped", DATA / "a9a.gz")

    images = FASHION / "train-images-idx3-ubyte.gz"
    ours = seconds_to_read(*fashion_mnist(), images, FASHION / "train-labels-idx1-ubyte.gz")
    packed = images.read_bytes()
    inflating = best_time(lambda: zlib.decompress(packed, wbits=31, bufsize=48 << 20))
    yield Row("read Fashion-MNIST, gzipped", ours, "NumPy", best_time(fashion_mnist), inflating)
