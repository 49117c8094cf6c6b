"""One dense model three times over, from the same weights: in gdn, in JAX and in PyTorch."""

import ctypes
import itertools
import time

import jax
import jax.numpy as jnp
import numpy as np
import optax
import torch
from harness import DTYPES, call, create, destroy, get, settle
from torch.nn import functional

RATE = 1e-3


class Network:
    """`y` holds labels, or rows of targets, or is None for an autoencoder."""

    def __init__(self, context, x, y, hidden=(), activation="relu", dropout=0.0):
        self.context, self.x, self.y, self.code = context, x, y, DTYPES[x.dtype]
        self.activation, self.dropout = activation, dropout
        self.data = create("dataset_create_dense", context, self.code, *x.shape, x)
        options = f" hidden={','.join(map(str, hidden))} activation={activation} dropout={dropout}"
        if y is None:
            self.loss, spec = "squared", "autoencoder" + options
            self.widths = (x.shape[1], *hidden, *hidden[-2::-1], x.shape[1])
        elif y.ndim == 2:
            call("dataset_set_targets", self.data, self.code, *y.shape, y)
            self.loss, spec = "squared", "mlp" + options if hidden else "linear"
            self.widths = (x.shape[1], *hidden, y.shape[1])
        else:
            classes = int(y.max()) + 1
            call("dataset_set_labels", self.data, classes, len(y), y)
            self.loss = "logistic" if classes == 2 else "softmax"
            spec = "mlp" + options if hidden else "logistic"
            self.widths = (x.shape[1], *hidden, 1 if classes == 2 else classes)
        self.model = create("model_create", context, spec, self.data)
        self.objective = create("model_objective", self.model, self.data)
        self.n = int(get("model", self.model, "n"))
        address = create("model_weights", self.model, self.code, self.n)
        pointer = ctypes.cast(address, ctypes.POINTER(np.ctypeslib.as_ctypes_type(x.dtype)))
        self.w = np.ctypeslib.as_array(pointer, (self.n,))
        if not hidden:  # at zero, any two sides would agree
            self.w[:] = np.random.default_rng(3).standard_normal(self.n) / self.n**0.5

    def __str__(self):
        traits = (
            "autoencoder" if self.y is None else self.loss != "softmax" and f"{self.loss} loss",
            self.activation != "relu" and self.activation,
            self.dropout and "dropout",
            self.x.dtype != np.float32 and str(self.x.dtype),
        )
        notes = ", ".join(filter(None, traits))
        return "-".join(map(str, self.widths)) + (f" ({notes})" if notes else "")

    def layers(self, w, array):
        layers = []
        for inputs, units in itertools.pairwise(self.widths):
            weights, biases, w = np.split(w, [inputs * units, (inputs + 1) * units])
            layers.append((array(weights.reshape(inputs, units)), array(biases)))
        return layers

    def multiplications(self, first, later):
        """For each row, with this many products in the first layer and in each later one."""
        sizes = [a * b for a, b in itertools.pairwise(self.widths)]
        return first * sizes[0] + later * sum(sizes[1:])

    def epoch(self, spec, method):
        """Its seconds and its mean loss."""
        spec, method = f"epochs=1 {spec}", f"{method} lr={RATE}"
        trainer = create("trainer_create", self.context, spec, method, self.objective)
        settle()
        start = time.perf_counter()
        call("trainer_run", trainer, None, None, None)
        seconds, mean = time.perf_counter() - start, get("trainer", trainer, "loss")
        destroy("trainer", trainer)
        return seconds, mean

    def batches(self, batch, shuffled):
        """JAX's scan needs whole batches, so the peers are spared the last few rows."""
        rows = len(self.x)
        order = np.random.default_rng(1).permutation(rows) if shuffled else np.arange(rows)
        return order[: rows // batch * batch].reshape(-1, batch)


class Jax:
    """Each method gives a call that does the work and returns its result."""

    name = "JAX jit"

    def __init__(self, net):
        self.net, self.layers = net, net.layers(net.w, jnp.array)
        self.x, self.y = jnp.asarray(net.x), None if net.y is None else jnp.asarray(net.y)

    def outputs(self, layers, x, key=None):
        for depth, (weights, biases) in enumerate(layers[:-1]):
            x = getattr(jax.nn, self.net.activation)(x @ weights + biases)
            if self.net.dropout and key is not None:
                kept = 1 - self.net.dropout
                x *= jax.random.bernoulli(jax.random.fold_in(key, depth), kept, x.shape) / kept
        return x @ layers[-1][0] + layers[-1][1]

    def loss_of(self, z, y):
        if self.net.loss == "softmax":
            return optax.softmax_cross_entropy_with_integer_labels(z, y).mean()
        if self.net.loss == "logistic":
            return optax.sigmoid_binary_cross_entropy(z[:, 0], y).mean()
        return jnp.square(z - y).sum() / (2 * len(z))

    def loss(self, layers, x, y, key=None):
        return self.loss_of(self.outputs(layers, x, key), x if y is None else y)

    def compiled(self, function, *arguments):
        jitted = jax.jit(function)
        return lambda: jax.block_until_ready(jitted(self.layers, *arguments))

    def epoch(self, batches, method):
        optimizer = getattr(optax, method)(RATE)

        def epoch(layers, x, y, batches):
            def step(carry, rows):
                key = jax.random.key(rows[0], impl="rbg")
                batch = x[rows], None if y is None else y[rows]
                value, gradient = jax.value_and_grad(self.loss)(carry[0], *batch, key)
                updates, state = optimizer.update(gradient, carry[1])
                return (optax.apply_updates(carry[0], updates), state), value

            carry, values = jax.lax.scan(step, (layers, optimizer.init(layers)), batches)
            return values.mean(), carry

        run = self.compiled(epoch, self.x, self.y, jnp.asarray(batches))
        return lambda: run()[0]

    def gradient(self):
        return self.compiled(jax.grad(self.loss), self.x, self.y)

    def predictions(self):
        def predict(layers, x):
            z = self.outputs(layers, x)
            if self.net.loss == "logistic":
                return jax.nn.sigmoid(jnp.hstack([-z, z]))
            return jax.nn.softmax(z) if self.net.loss == "softmax" else z

        return self.compiled(predict, self.x)

    def gradient_and_product(self, curvature, v, batch):
        def hessian(layers, v, x, y):
            return jax.jvp(lambda p: jax.grad(self.loss)(p, x, y), (layers,), (v,))

        def gauss_newton(layers, v, x, y):
            z, forward = jax.linearize(lambda p: self.outputs(p, x), layers)
            delta, bent = jax.jvp(lambda z: jax.grad(self.loss_of)(z, y), (z,), (forward(v),))
            back = jax.linear_transpose(forward, layers)
            return back(delta)[0], back(bent)[0]

        product = hessian if curvature == "Hessian" else gauss_newton
        return self.compiled(product, self.net.layers(v, jnp.array), self.x[:batch], self.y[:batch])


class Torch:
    """The same calls, but for the curvature products."""

    name = "PyTorch"

    def __init__(self, net):
        self.net, self.x = net, torch.from_numpy(net.x)
        self.y = None if net.y is None else torch.from_numpy(net.y)
        if net.loss != "squared":
            self.y = self.y.to(torch.long if net.loss == "softmax" else self.x.dtype)

    def fresh_layers(self):
        return self.net.layers(self.net.w, lambda a: torch.tensor(a, requires_grad=True))

    def outputs(self, layers, x, training=False):
        for weights, biases in layers[:-1]:
            x = getattr(torch, self.net.activation + "_")(torch.addmm(biases, x, weights))
            x = functional.dropout(x, self.net.dropout, training)
        return torch.addmm(layers[-1][1], x, layers[-1][0])

    def loss(self, layers, x, y, training=False):
        z = self.outputs(layers, x, training)
        if self.net.loss == "softmax":
            return functional.cross_entropy(z, y)
        if self.net.loss == "logistic":
            return functional.binary_cross_entropy_with_logits(z[:, 0], y)
        return functional.mse_loss(z, x if y is None else y, reduction="sum") / (2 * len(z))

    def epoch(self, batches, method):
        def epoch():
            layers, total = self.fresh_layers(), 0.0
            rule = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[method]
            optimizer = rule(itertools.chain(*layers), RATE, fused=True)
            for rows in torch.from_numpy(batches):
                y = None if self.y is None else self.y[rows]
                value = self.loss(layers, self.x.index_select(0, rows), y, training=True)
                optimizer.zero_grad()
                value.backward()
                optimizer.step()
                total += value.item()
            return total / len(batches)

        return epoch

    def gradient(self):
        layers = self.fresh_layers()
        leaves = list(itertools.chain(*layers))
        return lambda: torch.autograd.grad(self.loss(layers, self.x, self.y), leaves)

    def predictions(self):
        layers = self.fresh_layers()

        @torch.inference_mode()
        def predict():
            z = self.outputs(layers, self.x)
            if self.net.loss == "logistic":
                return torch.hstack([-z, z]).sigmoid_()
            return z.softmax(1) if self.net.loss == "softmax" else z

        return predict
