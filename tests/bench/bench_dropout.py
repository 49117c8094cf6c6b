"""Dropout and augmentation on the caller's arrays, beside PyTorch and JAX.

The two sides draw different random numbers, so what is compared is their distribution.
"""

import functools

import jax
import numpy as np
import torch
from harness import DTYPES, Row, agree, best_time, bind, create, destroy, fashion_mnist, fastest
from torch.nn import functional

P = 0.2
DEVIATION = 0.1


def moments(values):
    values = np.asarray(values, dtype=np.float64)
    return [values.mean(), values.std()]


@jax.jit
def jax_dropout(key, x):
    return jax.numpy.where(jax.random.bernoulli(key, 1 - P, x.shape), x / (1 - P), 0)


def dropout_row(context, n, dtype):
    x, y = np.ones(n, dtype), np.empty(n, dtype)
    dropout = create("dropout_create", context, f"p={P}")
    ours = best_time(bind("dropout_apply", dropout, 1, DTYPES[x.dtype], n, x, y), 0.2)
    destroy("dropout", dropout)
    peers = {"PyTorch": functools.partial(functional.dropout, torch.from_numpy(x), P)}
    if dtype == np.float32:
        key, on_device = jax.random.key(0), jax.device_put(x)
        peers["JAX"] = lambda: jax_dropout(key, on_device).block_until_ready()
    for work in peers.values():
        agree("dropout's values", np.unique(y), np.unique(work()), 0)
        agree("dropout's moments", moments(y), moments(work()), 4 / np.sqrt(n))
    return Row(f"dropout, {n:,} {x.dtype}", ours, *fastest(peers))


def torch_noise(x, y):
    return y.normal_(0, DEVIATION).add_(x)


def torch_warp(x):
    angle = torch.empty(len(x)).uniform_(-np.radians(15), np.radians(15))
    zoom = torch.empty(len(x)).uniform_(0.9, 1.1)
    shift = torch.randint(-2, 3, (2, len(x))) / 14
    cosine, sine = angle.cos() / zoom, angle.sin() / zoom
    views = torch.stack([cosine, -sine, shift[0], sine, cosine, shift[1]], 1).view(-1, 2, 3)
    images = x.view(-1, 1, 28, 28)
    grid = functional.affine_grid(views, images.shape, align_corners=False)
    return functional.grid_sample(images, grid, align_corners=False)


def augment_row(context, work, spec, x, peer):
    y = np.empty_like(x)
    augment = create("augment_create", context, spec)
    ours = best_time(bind("augment_apply", augment, 1, DTYPES[x.dtype], *x.shape, x, y), 0.2)
    destroy("augment", augment)
    agree(work, moments(y), moments(peer()), 0.03)
    return Row(f"{work}, {len(x)} images of 28×28", ours, *fastest({"PyTorch": peer}))


def rows(threads):
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    context = create("context_create", f"threads={threads}")
    for n in (1_001, 32_768, 1_000_000):
        yield dropout_row(context, n, np.float32)
    yield dropout_row(context, 1_000_000, np.float64)

    x = fashion_mnist("t10k")[0][:128].copy()
    images = torch.from_numpy(x)
    noise = functools.partial(torch_noise, images, torch.empty_like(images))
    yield augment_row(context, "Gaussian input noise", f"noise={DEVIATION}", x, noise)
    spec = "height=28 width=28 shift=2 rotate=15 scale=0.1"
    yield augment_row(context, "shift, rotation and scaling", spec, x, lambda: torch_warp(images))
    destroy("context", context)
