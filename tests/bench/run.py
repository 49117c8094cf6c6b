"""Runs gdn and its peers in turn, and prints one table of ratios.

usage: run.py [WORD...]   Only the benchmarks whose names hold one of the words.

Each benchmark gets a process of its own, confined to as many CPUs as it may use threads, since
that is the one limit that every peer obeys.
"""

import importlib
import os
import subprocess
import sys
from pathlib import Path


def amount(value: float, unit: str) -> str:
    return duration(value) if unit == "s" else f"{value:,.0f} {unit}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def run_one(name: str, threads: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    for row in importlib.import_module(name).rows(threads):
        limit = f"{duration(row.limit)} ({row.limit / row.gdn:.0%})" if row.limit else ""
        print(
            f"| {row.work} | {threads} | {amount(row.gdn, row.unit)} | {row.peer_name}, "
            f"{amount(row.peer, row.unit)} | {row.peer / row.gdn:.3g}× | {limit} |",
            flush=True,
        )


def main() -> None:
    words = sys.argv[1:]
    if words[:1] == ["--one"]:
        run_one(words[1], int(words[2]))
        return
    print("| work | threads | gdn | fastest peer | ratio | limit (share reached) |")
    print("|---|---|---|---|---|---|", flush=True)
    # A core type forced on OpenBLAS would slow the peers.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        if words and not any(word in path.stem for word in words):
            continue
        for threads in range(1, min(2, len(os.sched_getaffinity(0))) + 1):
            command = [sys.executable, __file__, "--one", path.stem, str(threads)]
            subprocess.run(command, check=True, env=environment | {"OMP_NUM_THREADS": str(threads)})


if __name__ == "__main__":
    main()
