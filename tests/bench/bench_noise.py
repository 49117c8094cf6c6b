"""Exact σ² beside JAX's vmap, the hooks beside NumPy, and batch=auto beside fixed batches."""

import ctypes
import itertools
import time

import jax
import jax.numpy as jnp
import numpy as np
from harness import (
    DATA,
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
)
from sklearn.datasets import load_svmlight_file

WIDTHS = (784, 256, 128, 10)
JAX_EXAMPLES = 2048  # its time is in proportion to the examples, so it is timed on these and scaled
SWEEP = (8, 16, 32, 64, 128, 256)
METHODS = ("adam lr=0.001", "momentum lr=0.01", "sgd lr=0.1")
CHECKS = 8  # of the loss, in the time that each fixed batch is given


def jax_sigma2(chunk):
    """σ² from per-example gradients, `chunk` examples at a time."""

    def loss(layers, x, y):
        for weights, biases in layers[:-1]:
            x = jax.nn.relu(x @ weights + biases)
        return -jax.nn.log_softmax(x @ layers[-1][0] + layers[-1][1])[y]

    def squared_norm(tree):
        return sum(jnp.sum(leaf * leaf) for leaf in jax.tree.leaves(tree))

    def example_norm(layers, x, y):
        return squared_norm(jax.grad(loss)(layers, x, y))

    @jax.jit
    def sigma2(layers, x, y):
        mean = jax.grad(lambda p: jax.vmap(loss, (None, 0, 0))(p, x, y).mean())(layers)
        norms = jax.lax.map(lambda row: example_norm(layers, *row), (x, y), batch_size=chunk)
        return norms.mean() - squared_norm(mean)

    return sigma2


def layers_of(w):
    layers = []
    for inputs, outputs in itertools.pairwise(WIDTHS):
        weights, biases, w = np.split(w, [inputs * outputs, (inputs + 1) * outputs])
        layers.append((jnp.asarray(weights.reshape(inputs, outputs)), jnp.asarray(biases)))
    return layers


def classifier(context, spec, x, y):
    """A model and its objective, which borrow x and y."""
    data = create("dataset_create_dense", context, 1, *x.shape, x)
    call("dataset_set_labels", data, int(y.max()) + 1, len(y), y)
    model = create("model_create", context, spec, data)
    return model, create("model_objective", model, data)


def survey_row(x, y, model, objective):
    n = int(get("model", model, "n"))
    address = create("model_weights", model, 1, n)
    w = np.ctypeslib.as_array(ctypes.cast(address, ctypes.POINTER(ctypes.c_float)), (n,))

    def sigma2(of):
        survey = create("survey_create", of, "", 1, n, w)
        value = get("survey", survey, "sigma2")
        destroy("survey", survey)
        return value

    part = create("objective_subset", objective, JAX_EXAMPLES, np.arange(JAX_EXAMPLES))
    arguments = layers_of(w), jnp.asarray(x[:JAX_EXAMPLES]), jnp.asarray(y[:JAX_EXAMPLES])
    peers = [jax_sigma2(chunk) for chunk in (4, 16, 64)]
    agree("σ²", sigma2(part), peers[0](*arguments), 1e-4)
    peer = min(best_time(lambda f=f: f(*arguments).block_until_ready(), 0, 2) for f in peers)
    gradient = bind("objective_evaluate", objective, 0, None, 0, 1, n, w, None, np.empty_like(w))
    return Row(
        "exact σ² of 784-256-128-10, 60,000 examples (limit: a full gradient)",
        best_time(lambda: sigma2(objective), 2),
        f"JAX vmap, scaled from {JAX_EXAMPLES:,} examples",
        peer * len(x) / JAX_EXAMPLES,
        best_time(gradient, 2),
    )


class NumpyZeta:
    """The same sums, in place. Those for each weight are in float64, as gdn's are."""

    def __init__(self, reference):
        self.reference, self.d = reference, np.empty_like(reference)
        self.sum, self.squares = np.zeros((2, len(reference)))
        self.batches = self.zeta = self.along = self.norm2 = 0.0

    def add(self, g):
        np.subtract(g, self.reference, out=self.d)
        self.zeta += float(self.d @ self.d)
        self.along += float(g @ self.reference) ** 2
        self.norm2 += float(g @ g)
        self.sum += self.d
        self.d *= self.d
        self.squares += self.d
        self.batches += 1


class NumpyXi:
    """The same integrals, in place."""

    def __init__(self, w, g):
        self.w, self.g = w.copy(), g.copy()
        self.length = self.drift = 0.0

    def add(self, w, g):
        self.w -= w
        self.g -= g
        distance = float(self.w @ self.w) ** 0.5
        self.length += distance
        self.drift += distance * float(self.g @ self.g) / 3
        self.w[:], self.g[:] = w, g


def hook_rows(context, dtype, n):
    a, b, c, d = np.random.default_rng(1).standard_normal((4, n)).astype(dtype)
    code, size = DTYPES[a.dtype], f"{n:,} {a.dtype} weights"

    noise, numpy_zeta = create("noise_create", context, "", code, n), NumpyZeta(a)
    call("noise_set_reference", noise, code, n, a)
    ours = best_time(bind("noise_add", noise, code, n, b, 1), 0.2)
    theirs = best_time(lambda: numpy_zeta.add(b), 0.2)
    agree("ζ", get("noise", noise, "zeta"), numpy_zeta.zeta / numpy_zeta.batches, 1e-3)
    destroy("noise", noise)
    yield Row(f"ζ, adding a batch, {size}", ours, "NumPy", theirs)

    path, numpy_xi = create("path_create", context, "", code, n), NumpyXi(a, b)
    there, back = (bind("path_add", path, code, n, w, g, 0.0) for w, g in ((c, d), (a, b)))
    ours = best_time(lambda: (there(), back()), 0.2) / 2
    theirs = best_time(lambda: (numpy_xi.add(c, d), numpy_xi.add(a, b)), 0.2) / 2
    agree("ξ", get("path", path, "xi"), numpy_xi.drift / numpy_xi.length, 1e-3)
    destroy("path", path)
    yield Row(f"ξ, adding an iterate, {size}", ours, "NumPy", theirs)


def step_for(trainer, steps):
    """The seconds that these further steps take."""
    call("trainer_set", trainer, "steps", get("trainer", trainer, "step") + steps)
    start = time.perf_counter()
    call("trainer_run", trainer, None, None, None)
    return time.perf_counter() - start


def losses_over_time(objective, batch, method, budget):
    """Yields seconds of training, without evaluation, and the loss on all the data by then."""
    trainer = create("trainer_create", None, f"batch={batch} epochs=999", method, objective)
    seconds, loss = 0.0, ctypes.c_double()
    try:
        for check in itertools.count(1):
            while seconds < check * budget / CHECKS:
                seconds += step_for(trainer, 16)
            call("trainer_objective_value", trainer, ctypes.byref(loss))
            yield seconds, loss.value
    finally:
        destroy("trainer", trainer)


def auto_rows(name, objective, epochs):
    """Each fixed batch gets the time of `epochs` at batch 128. The target is their lowest loss."""
    trainer = create("trainer_create", None, "batch=128", "adam", objective)
    examples = get("objective", objective, "examples")
    budget = min(step_for(trainer, 50) for _ in range(3)) * epochs * examples / (50 * 128)
    destroy("trainer", trainer)
    for method in METHODS:
        target, theirs, best = min(
            (loss, seconds, batch)
            for batch in SWEEP
            for seconds, loss in itertools.islice(
                losses_over_time(objective, batch, method, budget), CHECKS
            )
        )
        ours = itertools.islice(losses_over_time(objective, "auto", method, budget), 4 * CHECKS)
        reached = next((seconds for seconds, loss in ours if loss <= target), np.inf)
        work = f"batch=auto to a loss of {target:.3f}, {name}, {method}"
        yield Row(work, reached, f"the best fixed batch, {best}", theirs)


def rows(threads):
    context = create("context_create", f"threads={threads}")
    x, y = fashion_mnist()
    model, objective = classifier(context, "mlp hidden=256,128", x, y)
    yield survey_row(x, y, model, objective)
    for dtype, n in ((np.float32, 1001), (np.float32, 1_000_000), (np.float64, 1_000_000)):
        yield from hook_rows(context, dtype, n)
    if threads > 1:
        return
    yield from auto_rows("Fashion-MNIST 784-256-128-10", objective, 5)
    if (DATA / "a9a.gz").exists():
        table, signs = load_svmlight_file(str(DATA / "a9a.gz"), dtype=np.float32)
        x, y = table.toarray(), (signs > 0).astype(np.int32)
        _, objective = classifier(context, "mlp hidden=64,64", x, y)
        yield from auto_rows("a9a 123-64-64-1", objective, 10)
