"""Writes reference.h: what PyTorch and Optax give for the optimizers and schedules.

usage: python tests/optimize/make_reference.py > tests/optimize/reference.h
"""

import jax
import optax
import torch
from torch import optim
from torch.optim import lr_scheduler, swa_utils

jax.config.update("jax_enable_x64", True)
WEIGHTS, STEPS = 7, 100


def gradient(step):
    """As in test_reference.c. Both precisions hold these exactly."""
    return [((step * 37 + i * 101) % 61 - 27) / 16 / 4 ** (i % 4) for i in range(WEIGHTS)]


def start():
    return [(i - 3) / 2 + 1 / 8 for i in range(WEIGHTS)]


def by_torch(kind, clip=None, averaged=None, **options):
    model = torch.nn.ParameterList([torch.tensor(start(), dtype=torch.float64)])
    optimizer = kind(model.parameters(), **options)
    average = averaged and swa_utils.AveragedModel(model, **averaged[1])
    for step in range(STEPS):
        g = torch.tensor(gradient(step), dtype=torch.float64)
        model[0].grad = g * min(1.0, clip / g.norm().item()) if clip else g
        optimizer.step()
        if average and step >= averaged[0]:
            average.update_parameters(model)
    return (average.module if average else model)[0].tolist()


def by_optax(optimizer):
    w = jax.numpy.array(start())
    state = optimizer.init(w)
    for step in range(STEPS):
        change, state = optimizer.update(jax.numpy.array(gradient(step)), state, w)
        w = w + change
    return w.tolist()


def running_mean(average, w, count):
    """PyTorch's own divides in float32."""
    return average + (w - average) / (count.item() + 1)


L2, DECAY = "l2 alpha=0.1", "weight_decay alpha=0.1"
EMA = {"multi_avg_fn": swa_utils.get_ema_multi_avg_fn(0.9)}
RULES = [
    ("sgd", "", by_torch(optim.SGD)),
    ("sgd lr=0.05 clip=1", L2, by_torch(optim.SGD, clip=1, lr=0.05, weight_decay=0.1)),
    ("sgd lr=0.05 maximize=1", L2, by_torch(optim.SGD, lr=0.05, maximize=True, weight_decay=0.1)),
    ("momentum", "", by_torch(optim.SGD, momentum=0.9)),
    (
        "momentum dampening=0.5",
        L2,
        by_torch(optim.SGD, momentum=0.9, dampening=0.5, weight_decay=0.1),
    ),
    (
        "momentum lr=0.02 beta=0.8 nesterov=1",
        L2,
        by_torch(optim.SGD, lr=0.02, momentum=0.8, nesterov=True, weight_decay=0.1),
    ),
    ("adam", "", by_torch(optim.Adam)),
    (
        "adam lr=0.05 beta1=0.5 beta2=0.9 eps=1e-3",
        L2,
        by_torch(optim.Adam, lr=0.05, betas=(0.5, 0.9), eps=1e-3, weight_decay=0.1),
    ),
    ("adam lr=0.05 clip=1", DECAY, by_torch(optim.AdamW, clip=1, lr=0.05, weight_decay=0.1)),
    (
        "adam lr=0.05 beta2=0.9 amsgrad=1",
        "",
        by_torch(optim.Adam, lr=0.05, betas=(0.9, 0.9), amsgrad=True),
    ),
    ("adagrad", "", by_torch(optim.Adagrad)),
    (
        "adagrad lr=0.1 lr_decay=0.01 initial_sum=0.5",
        L2,
        by_torch(
            optim.Adagrad, lr=0.1, lr_decay=0.01, initial_accumulator_value=0.5, weight_decay=0.1
        ),
    ),
    ("rmsprop", "", by_torch(optim.RMSprop)),
    (
        "rmsprop alpha=0.9 centered=1",
        L2,
        by_torch(optim.RMSprop, alpha=0.9, centered=True, weight_decay=0.1),
    ),
    ("rmsprop momentum=0.5", "", by_torch(optim.RMSprop, momentum=0.5)),
    ("rmsprop momentum=0.5 centered=1", "", by_torch(optim.RMSprop, momentum=0.5, centered=True)),
    ("lion", "", by_optax(optax.lion(1e-4, weight_decay=0))),
    (
        "lion lr=0.01 beta1=0.8 beta2=0.95",
        DECAY,
        by_optax(optax.lion(0.01, 0.8, 0.95, weight_decay=0.1)),
    ),
    (
        "adam lr=0.05 average=polyak average_start=30",
        "",
        by_torch(optim.Adam, averaged=(30, {"avg_fn": running_mean}), lr=0.05),
    ),
    (
        "adam lr=0.05 average=ema average_decay=0.9",
        "",
        by_torch(optim.Adam, averaged=(0, EMA), lr=0.05),
    ),
]


def rates(kind, losses=None, **options):
    optimizer = optim.SGD([torch.zeros(1, requires_grad=True)], lr=1.0)
    scheduler, seen = kind(optimizer, **options), []
    for step in range(STEPS):
        seen.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step(*([losses(step)] if losses else []))
    return seen


def optax_rates(schedule):
    return [float(schedule(float(step))) for step in range(STEPS)]


def plateau_loss(step):
    """As in test_reference.c."""
    return 100 - step if step % 20 < 8 else 200


SCHEDULES = [
    ("warmup=20 warmup_from=0.25", rates(lr_scheduler.LinearLR, start_factor=0.25, total_iters=20)),
    ("schedule=step period=30 factor=0.5", rates(lr_scheduler.StepLR, step_size=30, gamma=0.5)),
    ("schedule=exponential period=1 factor=0.97", rates(lr_scheduler.ExponentialLR, gamma=0.97)),
    (
        "schedule=exponential period=40 floor=0.05",
        optax_rates(optax.exponential_decay(1.0, 40, 0.1, end_value=0.05)),
    ),
    (
        "schedule=inverse_time period=10",
        rates(lr_scheduler.LambdaLR, lr_lambda=lambda t: 1 / (1 + t / 10)),
    ),
    (
        "schedule=inverse_time period=10 power=0.5",
        rates(lr_scheduler.LambdaLR, lr_lambda=lambda t: (1 + t / 10) ** -0.5),
    ),
    (
        "schedule=linear period=70 floor=0.1",
        rates(lr_scheduler.LinearLR, start_factor=1, end_factor=0.1, total_iters=70),
    ),
    (
        "schedule=cosine period=100 floor=0.1",
        rates(lr_scheduler.CosineAnnealingLR, T_max=100, eta_min=0.1),
    ),
    (
        "schedule=cosine period=60 warmup=20",
        optax_rates(optax.warmup_cosine_decay_schedule(0.0, 1.0, 20, 80)),
    ),
    ("schedule=cosine_restarts period=30", rates(lr_scheduler.CosineAnnealingWarmRestarts, T_0=30)),
    (
        "schedule=cosine_restarts period=12 growth=2 floor=0.2",
        rates(lr_scheduler.CosineAnnealingWarmRestarts, T_0=12, T_mult=2, eta_min=0.2),
    ),
    (
        "schedule=plateau patience=4 factor=0.5 floor=0.01",
        rates(lr_scheduler.ReduceLROnPlateau, plateau_loss, patience=4, factor=0.5, min_lr=0.01),
    ),
]


def numbers(values):
    return "{" + ", ".join(repr(value) for value in values) + "}"


versions = f"PyTorch {torch.__version__} and Optax {optax.__version__}"
print(f"/* Made by make_reference.py, with {versions}. */")
print(f"enum {{ WEIGHTS = {WEIGHTS}, STEPS = {STEPS}, RATE_EVERY = 9 }};\n")
print("static const struct { const char *spec, *regularizer; double w[WEIGHTS]; } rules[] = {")
for spec, regularizer, w in RULES:
    print(f'{{"{spec}", "{regularizer}", {numbers(w)}}},')
print("};\n")
print("static const struct { const char *spec; double lr[12]; } schedules[] = {")
for spec, lr in SCHEDULES:
    print(f'{{"{spec}", {numbers(lr[::9])}}},')
print("};")
