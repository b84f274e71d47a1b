"""The networks of the augmentation sweep in eager PyTorch. sweep_speed.py runs this.

    .venv-syng/bin/python benchmarks/sweep_peer.py FOLD.npz PART.json DEVICE

It prints the seconds of each part as JSON. Nothing is differentiated that need not be, the
generator learns from the critic's last fakes, Adam is fused, and the data stay on the device.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus


def stack(widths: list[int], *between: nn.Module) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), *between)]
    return nn.Sequential(*layers[: -len(between)])


class Adversaries:
    """One class's GAN or, with a penalty in its settings, WGAN-GP. An epoch is one batch."""

    def __init__(self, real: torch.Tensor, settings: dict[str, Any], *, bounded: bool) -> None:
        self.real, self.settings, self.penalty = real, settings, settings.get("penalty")
        hidden, width = settings["hidden"], real.shape[1]
        self.generator = stack([settings["latent"], *hidden, width], nn.ReLU())
        self.generator.append(nn.Tanh() if bounded else nn.Identity())
        self.critic = stack([width, *hidden[::-1], 1], nn.LeakyReLU(settings["leak"]))
        self.optimisers = [
            torch.optim.Adam(
                n.parameters(), settings["learning_rate"], settings["betas"], fused=True
            )
            for n in (self.generator, self.critic)
        ]

    def epoch(self) -> None:
        for left in reversed(range(self.settings["critic_steps"])):
            with torch.set_grad_enabled(not left):
                fake = self.generator(torch.randn(len(self.real), self.settings["latent"]))
            descend(self.optimisers[1], self.critic_loss(fake.detach()))
        scores = self.critic(fake)
        descend(self.optimisers[0], (-scores if self.penalty else softplus(-scores)).mean())

    def critic_loss(self, fake: torch.Tensor) -> torch.Tensor:
        of_real, of_fake = self.critic(torch.cat([self.real, fake])).chunk(2)
        if not self.penalty:
            return (softplus(-of_real) + softplus(of_fake)).mean() / 2
        between = fake.lerp(self.real, torch.rand(len(fake), 1)).requires_grad_()
        (slopes,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
        return (of_fake - of_real).mean() + self.penalty * ((slopes.norm(dim=1) - 1) ** 2).mean()


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])
    optimiser.step()


def train_classifier(values: torch.Tensor, labels: torch.Tensor, settings: dict[str, Any]) -> None:
    widths = [values.shape[1], *settings["widths"], 1]
    network = stack(widths, nn.ReLU(), nn.Dropout(settings["dropout"]))
    optimiser = torch.optim.SGD(network.parameters(), settings["learning_rate"], fused=True)
    for _ in range(settings["epochs"]):
        for rows in torch.randperm(len(values)).split(settings["batch_size"]):
            logits = network(values[rows])[:, 0]
            descend(optimiser, binary_cross_entropy_with_logits(logits, labels[rows]))


def timed(work: Callable[[], Any], device: str, repeats: int = 1) -> float:
    clock = time.process_time if device == "cpu" else time.perf_counter
    start = clock()
    for _ in range(repeats):
        work()
    torch.get_device_module(device).synchronize()
    return (clock() - start) / repeats


def main() -> None:
    fold, part, device = (
        np.load(sys.argv[1]),
        json.loads(Path(sys.argv[2]).read_text()),
        sys.argv[3],
    )
    torch.set_default_device(device)
    torch.set_flush_denormal(True)  # as JAX does; it can only make the peer faster
    labels, seconds = torch.tensor(fold["labels"]), {}
    for space, epochs in part["epochs"].items():
        codes = torch.tensor(fold[space])
        for name in ("gan", "wgan-gp"):
            seconds[f"{space} {name}"] = 0.0
            for label in labels.unique():
                pair = Adversaries(codes[labels == label], part[name], bounded="genes" in space)
                timed(pair.epoch, device)  # the first one also makes Adam's moments
                seconds[f"{space} {name}"] += timed(pair.epoch, device, epochs)
    values, seconds["classifiers"] = torch.tensor(fold["scaled-genes"]), 0.0
    for genes in part["genes"]:
        for factor in part["factors"]:
            rows = values[:, :genes].repeat(1 + factor, 1), labels.float().repeat(1 + factor)
            seconds["classifiers"] += timed(partial(train_classifier, *rows, part["mlp"]), device)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
