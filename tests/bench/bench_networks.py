"""Dense networks beside JAX, PyTorch and FANN.

An epoch is the first from fresh weights, which is gdn's slowest: the ReLUs give more zeros to pass
over as training goes on. The limit counts every multiplication, zeros too, at the measured peak.
"""

import ctypes
import itertools
import time

import jax
import jax.numpy as jnp
import numpy as np
import optax
import torch
from harness import (
    DTYPES,
    Row,
    agree,
    best_time,
    bind,
    call,
    create,
    destroy,
    fashion_mnist,
    get,
    program,
)

CLASSES = 10
GAUSS_NEWTON, HESSIAN = 2, 1
METHODS = {"adam": optax.adam(1e-3), "sgd": optax.sgd(1e-3)}


def logits(layers, x):
    for weights, biases in layers[:-1]:
        x = jax.nn.relu(x @ weights + biases)
    return x @ layers[-1][0] + layers[-1][1]


def cross_entropy(z, y):
    return optax.softmax_cross_entropy_with_integer_labels(z, y).mean()


def loss(layers, x, y):
    return cross_entropy(logits(layers, x), y)


def hessian_product(layers, v, x, y):
    return jax.jvp(lambda p: jax.grad(loss)(p, x, y), (layers,), (v,))


def gauss_newton_product(layers, v, x, y):
    z, forward = jax.linearize(lambda p: logits(p, x), layers)
    delta, bent = jax.jvp(lambda z: jax.grad(cross_entropy)(z, y), (z,), (forward(v),))
    back = jax.linear_transpose(forward, layers)
    return back(delta)[0], back(bent)[0]


def flat(layers):
    return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(layers)])


class Network:
    """A ReLU classifier in gdn, and the same one for the peers."""

    def __init__(self, context, x, y, hidden):
        self.context, self.x, self.y, self.code = context, x, y, DTYPES[x.dtype]
        self.widths = (x.shape[1], *hidden, CLASSES)
        self.name = "-".join(map(str, self.widths))
        self.data = create("dataset_create_dense", context, self.code, *x.shape, x)
        call("dataset_set_labels", self.data, CLASSES, len(y), y)
        spec = "mlp hidden=" + ",".join(map(str, hidden)) if hidden else "logistic"
        self.model = create("model_create", context, spec, self.data)
        self.objective = create("model_objective", self.model, self.data)
        self.n = int(get("model", self.model, "n"))
        address = create("model_weights", self.model, self.code, self.n)
        pointer = ctypes.cast(address, ctypes.POINTER(np.ctypeslib.as_ctypes_type(x.dtype)))
        self.w = np.ctypeslib.as_array(pointer, (self.n,))

    def layers(self, w):
        layers = []
        for inputs, units in itertools.pairwise(self.widths):
            weights, biases, w = np.split(w, [inputs * units, (inputs + 1) * units])
            layers.append((jnp.array(weights.reshape(inputs, units)), jnp.array(biases)))
        return layers

    def multiplications(self, first, later):
        """For each row, with this many products in the first layer and in each later one."""
        sizes = [a * b for a, b in itertools.pairwise(self.widths)]
        return first * sizes[0] + later * sum(sizes[1:])

    def epoch(self, spec, method):
        """Its seconds and its mean loss."""
        spec, method = f"epochs=1 {spec}", f"{method} lr=1e-3"
        trainer = create("trainer_create", self.context, spec, method, self.objective)
        start = time.perf_counter()
        call("trainer_run", trainer, None, None, None)
        seconds, mean = time.perf_counter() - start, get("trainer", trainer, "loss")
        destroy("trainer", trainer)
        return seconds, mean

    def best_epoch(self, spec, method="adam"):
        return min(self.epoch(spec, method)[0] for _ in range(3))

    def batches(self, batch, shuffled):
        """JAX's scan needs whole batches, so the peers are spared the last few rows."""
        order = (
            np.random.default_rng(1).permutation(len(self.x))
            if shuffled
            else np.arange(len(self.x))
        )
        return order[: len(order) // batch * batch].reshape(-1, batch)

    def jax_epoch(self, batch, method):
        optimizer = METHODS[method]

        @jax.jit
        def epoch(layers, x, y, batches):
            def step(carry, rows):
                value, gradient = jax.value_and_grad(loss)(carry[0], x[rows], y[rows])
                updates, state = optimizer.update(gradient, carry[1])
                return (optax.apply_updates(carry[0], updates), state), value

            carry, values = jax.lax.scan(step, (layers, optimizer.init(layers)), batches)
            return carry, values.mean()

        arguments = self.layers(self.w), jnp.asarray(self.x), jnp.asarray(self.y)
        ours = self.epoch(f"batch={batch} order=sequential", method)[1]
        agree("an epoch's loss", ours, epoch(*arguments, self.batches(batch, False))[1], 0.01)
        batches = self.batches(batch, True)
        return best_time(lambda: jax.block_until_ready(epoch(*arguments, batches)), 0, 1)

    def torch_epoch(self, batch):
        layers = [
            [torch.tensor(np.asarray(a), requires_grad=True) for a in layer]
            for layer in self.layers(self.w)
        ]
        optimizer = torch.optim.Adam(itertools.chain(*layers), 1e-3, fused=True)
        x, y, total = torch.from_numpy(self.x), torch.from_numpy(self.y).long(), 0.0
        batches = torch.from_numpy(self.batches(batch, True))
        times = [time.perf_counter()]
        for rows in batches:
            a = x.index_select(0, rows)
            for depth, (weights, biases) in enumerate(layers):
                a = torch.addmm(biases, a.relu_() if depth else a, weights)
            value = torch.nn.functional.cross_entropy(a, y[rows])
            optimizer.zero_grad()
            value.backward()
            optimizer.step()
            total += value.item()
            times.append(time.perf_counter())
        agree(
            "an epoch's loss", self.epoch(f"batch={batch}", "adam")[1], total / len(batches), 0.03
        )
        return float(np.median(np.diff(times))) * len(batches)


def epoch_row(net, inputs, batch, peak, method="adam"):
    work = f"an epoch of {net.name}, {inputs}, {method}, batch {batch:,}"
    ours, limit = net.best_epoch(f"batch={batch}", method), net.multiplications(2, 3) * len(net.x)
    return Row(work, ours, "JAX jit and scan", net.jax_epoch(batch, method), limit / peak)


def curvature_rows(net, peak, batch=128):
    rows, shape = np.arange(batch), (net.code, net.n, net.w)
    v = np.random.default_rng(2).standard_normal(net.n, np.float32)
    g, hv = np.empty_like(v), np.empty_like(v)
    arguments = net.layers(net.w), net.layers(v), jnp.asarray(net.x[rows]), jnp.asarray(net.y[rows])
    gradient = best_time(
        bind("objective_evaluate", net.objective, batch, rows, 0, *shape, None, g), 0.3
    )
    for name, curvature, product, later in (
        ("Gauss-Newton", GAUSS_NEWTON, jax.jit(gauss_newton_product), 7),
        ("Hessian", HESSIAN, jax.jit(hessian_product), 9),
    ):
        ours = best_time(
            bind("objective_hv", net.objective, batch, rows, 0, curvature, *shape, v, None, g, hv),
            0.3,
        )
        for what, got, expected in zip(
            ("gradient", name), (g, hv), product(*arguments), strict=True
        ):
            agree(what, got, flat(expected), 1e-3)
        peer = best_time(lambda f=product: jax.block_until_ready(f(*arguments)), 0.3)
        work = f"gradient and {name} product of {net.name}, batch {batch} ({ours / gradient:.2f} gradients)"
        yield Row(work, ours, "JAX jit", peer, net.multiplications(4, later) * batch / peak)


def prediction_row(net, peak):
    p = np.empty((len(net.x), CLASSES), net.x.dtype)
    ours = best_time(bind("model_predict", net.model, net.data, net.code, p.size, p), 0, 2)
    predict = jax.jit(lambda layers, x: jax.nn.softmax(logits(layers, x)))
    arguments = net.layers(net.w), jnp.asarray(net.x)
    agree("predictions", p, predict(*arguments), 1e-4)
    peer = best_time(lambda: predict(*arguments).block_until_ready(), 0, 2)
    limit = net.multiplications(1, 1) * len(p) / peak
    return Row(f"predicting {len(p):,} rows with {net.name}", ours, "JAX jit", peer, limit)


def random_inputs(rows, columns, dtype=np.float32):
    """No input is 0, and the labels can be learned."""
    random = np.random.default_rng(1)
    x = random.random((rows, columns), dtype) - 0.5
    return x, (x @ random.standard_normal((columns, CLASSES), dtype)).argmax(1).astype(np.int32)


def fashion_rows(context, peak):
    x, y = fashion_mnist()
    net = Network(context, x, y, (256, 128))
    usual = epoch_row(net, "Fashion-MNIST", 128, peak)
    yield usual
    yield Row(usual.work, usual.gdn, "PyTorch fused", net.torch_epoch(128), usual.limit)
    yield Row(
        "the same, following the noise scale",
        net.best_epoch("batch=128 noise=1"),
        "gdn without",
        usual.gdn,
    )
    yield epoch_row(net, "Fashion-MNIST", 32, peak)
    yield from curvature_rows(net, peak)
    yield prediction_row(net, peak)


def fann_rows():
    for width in (8, 32, 64):
        figures, name = program("small_networks", width), f"{width}-{width}-{width}-4, tanh"
        agree("predictions after training", figures["gdn_sum"], figures["fann_sum"], 0.01)
        yield Row(f"an online step of {name}", figures["gdn_step"], "FANN", figures["fann_step"])
        yield Row(
            f"predicting one row with {name}", figures["gdn_row"], "FANN", figures["fann_row"]
        )


def rows(threads):
    context = create("context_create", f"threads={threads}")
    peak = program("fma_peak")["multiply_adds"] * threads
    torch.set_num_threads(threads)
    yield from fashion_rows(context, peak)

    usual = Network(context, *random_inputs(12_800, 784), (256, 128))
    for batch in (128, 32):
        yield epoch_row(usual, "12,800 dense random rows", batch, peak)
    wide = Network(context, *random_inputs(1024, 1001), (1500, 1100))
    for batch in (16, 512):
        yield epoch_row(wide, "1,024 dense random rows", batch, peak)
    if threads > 1:
        return
    small = Network(context, *random_inputs(32_000, 64), (64, 64))
    yield epoch_row(small, "32,000 dense random rows", 32, peak)
    yield epoch_row(small, "32,000 dense random rows", 1, peak, "sgd")
    yield from fann_rows()
    with jax.enable_x64(True):
        odd = Network(context, *random_inputs(10_000, 301, np.float64), (203, 77))
        yield epoch_row(odd, "10,000 dense random rows in float64", 100, peak / 2)
