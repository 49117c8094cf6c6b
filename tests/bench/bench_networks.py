"""Dense networks and linear models beside JAX, PyTorch and FANN.

An epoch is the first from fresh weights, which is gdn's slowest: the ReLUs give more zeros to pass
over as training goes on. The limit counts every multiplication, zeros too, at the measured peak.
"""

import jax
import numpy as np
import torch
from harness import Row, agree, best_time, bind, create, fashion_mnist, program
from networks import Jax, Network, Torch

CURVATURES = {"Gauss-Newton": (2, 7), "Hessian": (1, 9)}  # its code, and the products in a layer
BOTH = (Jax, Torch)


def flat(tree):
    return np.concatenate([np.ravel(np.asarray(leaf)) for leaf in jax.tree.leaves(tree)])


def random_data(rows, columns, classes=10, targets=0, dtype=np.float32):
    """No input is 0, and the labels or targets can be learned."""
    random = np.random.default_rng(1)
    x = random.random((rows, columns), dtype) - 0.5
    scores = x @ random.standard_normal((columns, targets or classes), dtype) / columns**0.5
    return x, scores if targets else scores.argmax(1).astype(np.int32)


def best_epoch(net, spec, method="adam"):
    return min(net.epoch(spec, method)[0] for _ in range(4))


class Contest:
    """Makes rows, each against the fastest of the peers that are given."""

    def __init__(self, threads):
        self.context = create("context_create", f"threads={threads}")
        self.peak = program("fma_peak")["multiply_adds"] * threads

    def network(self, data, *shape, **options):
        return Network(self.context, *data, *shape, **options)

    def row(self, work, net, ours, calls, multiplications):
        seconds, name = min((best_time(run, 0.1, 2), name) for name, run in calls.items())
        return Row(work, ours, name, seconds, multiplications * net.x.itemsize / 4 / self.peak)

    def epoch(self, net, batch, method="adam", peers=(Jax,), inputs="dense random rows"):
        calls = {}
        for peer in peers:
            ours = net.epoch(f"batch={batch} order=sequential", method)[1]
            theirs = peer(net).epoch(net.batches(batch, False), method)()
            agree(f"{net}'s loss", ours, theirs, 0.05 if net.dropout else 0.01)
            calls[peer.name] = peer(net).epoch(net.batches(batch, True), method)
        work = f"an epoch of {net}, {len(net.x):,} {inputs}, {method}, batch {batch:,}"
        ours = best_epoch(net, f"batch={batch}", method)
        return self.row(work, net, ours, calls, net.multiplications(2, 3) * len(net.x))

    def timed(self, work, net, ours, result, calls, multiplications):
        seconds = best_time(ours, 0.1)
        for run in calls.values():
            agree(work, np.ravel(result), flat(run()), 2e-3)
        return self.row(work, net, seconds, calls, multiplications)

    def gradient(self, net):
        g = np.empty_like(net.w)
        ours = bind(
            "objective_evaluate", net.objective, 0, None, 0, net.code, net.n, net.w, None, g
        )
        calls = {peer.name: peer(net).gradient() for peer in BOTH}
        work = f"the gradient of {net} on {len(net.x):,} rows"
        return self.timed(work, net, ours, g, calls, net.multiplications(2, 3) * len(net.x))

    def predictions(self, net):
        y = np.empty((len(net.x), 2 if net.loss == "logistic" else net.widths[-1]), net.x.dtype)
        ours = bind("model_predict", net.model, net.data, net.code, y.size, y)
        calls = {peer.name: peer(net).predictions() for peer in BOTH}
        work = f"predicting {len(y):,} rows with {net}"
        return self.timed(work, net, ours, y, calls, net.multiplications(1, 1) * len(y))

    def curvature(self, net, name, batch=128):
        code, later = CURVATURES[name]
        v = np.random.default_rng(2).standard_normal(net.n, np.float32)
        results = np.empty((2, net.n), np.float32)
        head, weights = (net.objective, batch, np.arange(batch), 0), (net.code, net.n, net.w)
        ours = bind("objective_hv", *head, code, *weights, v, None, *results)
        calls = {Jax.name: Jax(net).gradient_and_product(name, v, batch)}
        work = f"gradient and {name} product of {net}, batch {batch}"
        row = self.timed(work, net, ours, results, calls, net.multiplications(4, later) * batch)
        gradient = best_time(bind("objective_evaluate", *head, *weights, None, results[0]), 0.1)
        row.work += f" ({row.gdn / gradient:.2f} gradients)"
        return row


def usual_rows(contest):
    net, images = contest.network(fashion_mnist(), (256, 128)), "Fashion-MNIST images"
    usual = contest.epoch(net, 128, inputs=images)
    yield usual
    following = best_epoch(net, "batch=128 noise=1")
    yield Row("the same, following the noise scale", following, "gdn without", usual.gdn)
    yield contest.epoch(net, 128, peers=(Torch,), inputs=images)
    yield contest.epoch(net, 32, inputs=images)
    for name in CURVATURES:
        yield contest.curvature(net, name)
    yield contest.predictions(net)
    net = contest.network(random_data(12_800, 784), (256, 128))
    for batch in (128, 32):
        yield contest.epoch(net, batch)


def other_rows(contest):
    """Shapes far from that one."""
    wide = contest.network(random_data(2048, 1001), (1500, 1100))
    yield contest.epoch(wide, 64)
    yield contest.gradient(contest.network(random_data(1024, 2048), (2048, 2048), "tanh"))
    yield contest.epoch(contest.network(random_data(10_240, 99), (333, 45), "sigmoid", 0.3), 1024)
    yield contest.epoch(contest.network((random_data(4900, 500)[0], None), (120, 9), "tanh"), 7)
    yield contest.gradient(contest.network(random_data(1_000_000, 13, classes=2)))
    yield contest.gradient(contest.network(random_data(200_000, 54, classes=7)))
    yield contest.gradient(contest.network(random_data(300, 50_001, targets=1)))
    with jax.enable_x64(True):
        odd = contest.network(random_data(10_000, 301, dtype=np.float64), (203, 77))
        yield contest.epoch(odd, 100)


def small_rows(contest):
    for width in (16, 64):
        small = contest.network(random_data(32_000, width), (width, width))
        yield contest.epoch(small, 32)
        yield contest.epoch(small, 1, "sgd")
    for width in (8, 32, 64):
        figures, name = program("small_networks", width), f"{width}-{width}-{width}-4 (tanh)"
        agree("predictions after training", figures["gdn_sum"], figures["fann_sum"], 0.01)
        for work, key in (("an online step of", "step"), ("predicting one row with", "row")):
            yield Row(f"{work} {name}", figures[f"gdn_{key}"], "FANN", figures[f"fann_{key}"])


def rows(threads):
    torch.set_num_threads(threads)
    contest = Contest(threads)
    yield from usual_rows(contest)
    yield from other_rows(contest)
    if threads == 1:
        yield from small_rows(contest)
