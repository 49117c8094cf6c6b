"""ζ and ξ of a PyTorch model as it trains. gdn reads PyTorch's own tensors, without copies."""

import gdn
import torch

EXAMPLES, BATCH, STEPS = 2048, 32, 300

torch.manual_seed(1)
x = torch.randn(EXAMPLES, 20)
y = (x[:, 0] * x[:, 1] + x[:, 2] > 0).long()
model = torch.nn.Sequential(torch.nn.Linear(20, 64), torch.nn.Tanh(), torch.nn.Linear(64, 2))
adam = torch.optim.Adam(model.parameters(), lr=0.01)
weights = [parameter.detach().numpy() for parameter in model.parameters()]  # these follow the model


def loss_on(rows: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(model(x[rows]), y[rows])


def gradient_on(rows: torch.Tensor) -> list[gdn.Array]:
    """It leaves each parameter's .grad alone, so measuring does not disturb training."""
    return [g.numpy() for g in torch.autograd.grad(loss_on(rows), list(model.parameters()))]


def draw() -> torch.Tensor:
    return torch.randperm(EXAMPLES)[:BATCH]


noise = gdn.Noise(f"examples={EXAMPLES}", weights)
path = gdn.Path("", weights)


def measure() -> float:
    """Measures ζ at the model's weights, and adds them to the path."""
    reference = gradient_on(torch.arange(EXAMPLES))
    noise.set_reference(reference)
    batches = [gradient_on(draw()) for _ in range(16)]
    for g in batches:
        noise.add(g, BATCH)
    path.add(weights, reference, noise["zeta"])

    by_hand = sum(((a - b) ** 2).sum() for g in batches for a, b in zip(g, reference, strict=True))
    assert abs(noise["zeta"] * len(batches) / by_hand - 1) < 1e-4
    return noise["zeta"]


print("step    zeta    snr  noise scale")
zetas = []
for step in range(STEPS):
    measured = step % 50 == 0  # ξ of one step in fifty: add its two ends, then break
    if measured:
        zetas.append(measure())
        print(f"{step:4} {noise['zeta']:7.4f} {noise['snr']:6.3f} {noise['noise_scale']:12.0f}")
    adam.zero_grad()
    loss_on(draw()).backward()
    adam.step()
    if measured:
        zetas.append(measure())
        path.break_off()

print(", ".join(f"{key} = {path[key]:.4f}" for key in ("xi", "xi_sampling", "xi_drift")))
assert min(zetas) <= path["xi_sampling"] <= max(zetas) and path["xi_drift"] > 0
