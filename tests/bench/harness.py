"""What the benchmarks share. Each bench_*.py has rows(threads), which yields Rows."""

import ctypes
import gzip
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

BUILD = Path(os.environ.get("GDN_BUILD", "build"))
FASHION = Path("/usr/share/datasets/fashion-mnist")
# A folder with the public data sets that Debian does not ship. Rows that need one are skipped.
DATA = Path(os.environ.get("GDN_BENCH_DATA", BUILD / "data"))
DTYPES = {np.dtype(np.float32): 1, np.dtype(np.float64): 2}

library = ctypes.CDLL(str((BUILD / "libgdn.so").resolve()))
library.gdn_last_error.restype = ctypes.c_char_p


@dataclass
class Row:
    """One comparison, where less is better. `limit` is what the machine could do at best."""

    work: str
    gdn: float
    peer_name: str
    peer: float
    limit: float | None = None
    unit: str = "s"


def argument(value):
    """An int crosses as a 64-bit word, which serves for size_t and for gdn_dtype alike."""
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, float):
        return ctypes.c_double(value)
    return ctypes.c_int64(value) if isinstance(value, int) else value


def bind(name: str, *arguments) -> Callable[[], None]:
    """A call of gdn_<name> with its arguments converted once. It raises on failure."""
    function, converted = getattr(library, f"gdn_{name}"), [argument(a) for a in arguments]

    def bound(_alive=arguments) -> None:
        if function(*converted) != 0:
            raise RuntimeError(library.gdn_last_error().decode())

    return bound


def call(name: str, *arguments) -> None:
    bind(name, *arguments)()


def create(name: str, *arguments) -> ctypes.c_void_p:
    """Calls a function whose last parameter receives a handle."""
    handle = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(handle))
    return handle


def destroy(noun: str, handle: ctypes.c_void_p) -> None:
    getattr(library, f"gdn_{noun}_destroy")(handle)


def get(noun: str, handle: ctypes.c_void_p, key: str) -> float:
    value = ctypes.c_double()
    call(f"{noun}_get", handle, key, ctypes.byref(value))
    return value.value


def settle() -> None:
    """Waits for this process's threads to rest. JAX copies in the background, and OpenMP spins."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.001:
            return


def best_time(work: Callable[[], object], seconds: float = 0.5, rounds: int = 3) -> float:
    """Seconds a call, in the best of several rounds, after one call to warm up."""
    settle()
    start = time.perf_counter()
    work()
    repeats = max(1, min(1000, int(0.01 / (time.perf_counter() - start))))
    best, deadline = float("inf"), time.perf_counter() + seconds
    while rounds > 0 or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        best = min(best, (time.perf_counter() - start) / repeats)
        rounds -= 1
    return best


def fastest(peers: dict[str, Callable[[], object]]) -> tuple[str, float]:
    """The name and time of the fastest of several calls."""
    return min(((name, best_time(work, 0.3)) for name, work in peers.items()), key=lambda p: p[1])


def program(name: str, *arguments: object, under: str = "") -> dict[str, float]:
    """Runs tests/bench/<name>.c, which prints a name and a number on each line."""
    settle()
    command = [*under.split(), str(BUILD / "bench" / name), *map(str, arguments)]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return {key: float(value) for key, value in (line.rsplit(" ", 1) for line in lines)}


def agree(what: str, ours, theirs, tolerance: float) -> None:
    """Both sides computed the same thing, relative to the peer's largest value."""
    ours, theirs = np.asarray(ours, dtype=np.float64), np.asarray(theirs, dtype=np.float64)
    gap = np.abs(ours - theirs).max() / np.abs(theirs).max()
    if not gap <= tolerance:
        raise AssertionError(f"{what}: gdn and its peer differ by {gap:.3g}")


def fashion_mnist(part: str = "train") -> tuple[np.ndarray, np.ndarray]:
    """Pixels in 0..1 as float32, and labels as int32."""
    with gzip.open(FASHION / f"{part}-images-idx3-ubyte.gz") as file:
        x = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
    with gzip.open(FASHION / f"{part}-labels-idx1-ubyte.gz") as file:
        y = np.frombuffer(file.read(), np.uint8, offset=8)
    return x.astype(np.float32) / 255, y.astype(np.int32)
