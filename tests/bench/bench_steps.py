"""Optimizer steps, beside PyTorch's fastest form of each and jitted Optax."""

import functools

import jax
import numpy as np
import optax
import torch
from harness import DTYPES, Row, agree, best_time, bind, call, create, destroy, program
from torch import optim

jax.config.update("jax_enable_x64", True)
DECAY = "weight_decay alpha=0.01"
ADAMW = (
    "adam",
    DECAY,
    functools.partial(optim.AdamW, fused=True),
    optax.adamw(1e-3, weight_decay=0.01),
)
OTHERS = [
    ("sgd", "", functools.partial(optim.SGD, fused=True), optax.sgd(1e-3)),
    ("momentum", "", functools.partial(optim.SGD, momentum=0.9, fused=True), optax.sgd(1e-3, 0.9)),
    ("adagrad", "", functools.partial(optim.Adagrad, fused=True), optax.adagrad(1e-2, 0.0, 1e-20)),
    (
        "rmsprop",
        "",
        functools.partial(optim.RMSprop, foreach=True),
        optax.rmsprop(1e-2, 0.99, 1e-8, eps_in_sqrt=False),
    ),
    ("lion", "", None, optax.lion(1e-4, weight_decay=0)),
]


def from_c(mode, spec, regularizer, dtype, n, threads):
    bits = np.dtype(dtype).itemsize * 8
    return program("step_cost", mode, spec, regularizer, bits, n, threads)["seconds"]


def torch_step(kind, weights, gradients, clip):
    parameters = [torch.from_numpy(w.copy()).requires_grad_() for w in weights]
    for parameter, g in zip(parameters, gradients, strict=True):
        parameter.grad = torch.from_numpy(g.copy())
    optimizer = kind(parameters)

    def step():
        if clip:
            torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        optimizer.step()
        return parameters[0].data

    return step


def optax_step(rule, weights, gradients, clip):
    rule = optax.chain(optax.clip_by_global_norm(1.0), rule) if clip else rule
    w, g = ([jax.numpy.array(a.copy()) for a in arrays] for arrays in (weights, gradients))
    carried = [w, rule.init(w)]

    @functools.partial(jax.jit, donate_argnums=(0, 1))
    def update(w, state, g):
        change, state = rule.update(g, state, w)
        return optax.apply_updates(w, change), state

    def step():
        carried[:] = update(*carried, g)
        return carried[0][0].block_until_ready()

    return step


def attach(optimizer, spec, n):
    regularizer = create("regularizer_create", None, spec)
    call("optimizer_regularize", optimizer, regularizer, 0, n)
    destroy("regularizer", regularizer)


def compare(context, method, dtype, lengths, clip=False):
    """gdn's time through ctypes, and the fastest peer's name and time, once all three agree."""
    spec, regularizer, torch_kind, optax_rule = method
    random = np.random.default_rng(1)
    w, g = (random.random(sum(lengths), dtype) - 0.5 for _ in range(2))
    parts = [np.split(array, np.cumsum(lengths)[:-1]) for array in (w, g)]
    peers = {"Optax": optax_step(optax_rule, *parts, clip)}
    if torch_kind:
        peers["PyTorch"] = torch_step(torch_kind, *parts, clip)

    shape = DTYPES[w.dtype], len(w)
    optimizer = create("optimizer_create", context, f"{spec} clip={int(clip)}", *shape)
    if regularizer:
        attach(optimizer, regularizer, len(w))
    start, step = parts[0][0].copy(), bind("optimizer_step", optimizer, *shape, w, g)
    step()
    for name, peer in peers.items():
        agree(f"{name}'s {spec}", parts[0][0] - start, np.asarray(peer()) - start, 0.01)
    ours = best_time(step, 0.2)
    destroy("optimizer", optimizer)
    return ours, min(
        ((name, best_time(peer, 0.3)) for name, peer in peers.items()), key=lambda p: p[1]
    )


def adamw_rows(context, threads):
    sizes = [(np.float32, n, False) for n in (1_000, 100_000, 1_000_000, 30_000_000)]
    for dtype, n, clip in [*sizes, (np.float32, 1_000_000, True), (np.float64, 777_777, False)]:
        through_ctypes, peer = compare(context, ADAMW, dtype, [n], clip)
        work = f"{'clip and ' * clip}AdamW step, {n:,} {np.dtype(dtype)}"
        ours = from_c("flat", f"adam clip={int(clip)}", DECAY, dtype, n, threads)
        limit = from_c("stream", "", "", dtype, n, threads if n > 1_000 else 1)
        yield Row(work, ours, *peer, limit)
        if n == 1_000:
            yield Row(f"{work}, through ctypes", through_ctypes, *peer)


def constrained_rows():
    """Under SGD, whose steps are equal, PyTorch's Euclidean projections give gdn's weights."""
    for regularizer, project in (
        ("box lower=-0.3 upper=0.3", lambda w: w.clamp_(-0.3, 0.3)),
        ("max_norm radius=1 width=333 by=column", lambda w: w.renorm_(2, 1, 1.0)),
        ("max_norm radius=1 width=333", lambda w: w.renorm_(2, 0, 1.0)),
    ):
        w, g = np.random.default_rng(1).random((2, 1001, 333), np.float32) - 0.5
        theirs = torch_step(functools.partial(optim.SGD, fused=True), [w], [g], False)
        optimizer = create("optimizer_create", None, "sgd", 1, w.size)
        attach(optimizer, regularizer, w.size)
        ours = bind("optimizer_step", optimizer, 1, w.size, w, g)
        ours()
        agree(regularizer, w, project(theirs()), 1e-5)
        peer = best_time(lambda step=theirs, project=project: project(step()), 0.2)
        yield Row(f"sgd step under `{regularizer}`, 333,333", best_time(ours, 0.2), "PyTorch", peer)
        destroy("optimizer", optimizer)


def sparse_row(spec, kind, threads):
    n, random = 10_000_000, np.random.default_rng(1)
    w = torch.zeros(n, requires_grad=True)
    optimizer = kind([w])
    lists = torch.from_numpy(random.integers(0, n, (512, 1, 100)))
    gradients = [
        torch.sparse_coo_tensor(rows, torch.ones(100), (n,), check_invariants=False)
        for rows in lists
    ]

    def step():
        w.grad = gradients.pop()
        gradients.insert(0, w.grad)
        optimizer.step()

    ours = create("optimizer_create", None, spec, 1, n)
    mine = np.zeros(n, np.float32)
    call("optimizer_hold", ours, 1, 1, n, mine)
    call(
        "optimizer_step_sparse",
        ours,
        100,
        lists[-1, 0].numpy(),
        1,
        100,
        np.ones(100, np.float32),
        None,
    )
    call("optimizer_read_state", ours, "weights", 0, 1, n, mine)
    destroy("optimizer", ours)
    step()
    agree(spec, mine, w.data, 1e-5)
    seconds = from_c("sparse", spec, "", np.float32, n, threads)
    return Row(f"sparse step of {spec}, 100 of 10,000,000", seconds, "PyTorch", best_time(step))


def rows(threads):
    torch.set_num_threads(threads)
    context = create("context_create", f"threads={threads}")
    yield from adamw_rows(context, threads)

    n = 1_000_000
    lengths = np.random.default_rng(1).multinomial(n, np.tile([0.0095, 0.0005], 100))
    _, peer = compare(context, ADAMW, np.float32, lengths)
    many, flat = (
        from_c(mode, "adam", DECAY, np.float32, n, threads) for mode in ("arrays", "flat")
    )
    yield Row("AdamW step, 1,000,000 in 200 arrays (limit: in one)", many, *peer, flat)

    for method in OTHERS:
        ours, peer = compare(context, method, np.float32, [333_333])
        yield Row(f"{method[0]} step, 333,333 float32, through ctypes", ours, *peer)
    destroy("context", context)
    if threads == 1:
        yield from constrained_rows()
        yield sparse_row("sgd", optim.SGD, threads)
        yield sparse_row("adam sparse=lazy", optim.SparseAdam, threads)
