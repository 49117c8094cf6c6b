"""What a second MPI rank gains on one machine. The peer is gdn itself, on one rank."""

import os

from harness import Row, agree, program


def rows(threads):
    if threads == 1:
        return
    for batch in (32, 128, 1024, 8192):
        one, two = (
            program("ranks_cost", batch, under=f"{os.environ['GDN_MPIRUN']} -n {ranks}")
            for ranks in (1, 2)
        )
        agree("the loss on two ranks", two["loss"], one["loss"], 1e-2)
        work = f"a step of 784-256-128-10 on two MPI ranks, batch {batch:,}"
        yield Row(work, two["seconds"], "gdn on one rank", one["seconds"])
