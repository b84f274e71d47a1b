"""A step of T-GAN-D in plain eager PyTorch. Run by tgand_speed.py; prints CPU and wall seconds."""

import json
import sys
import time
from itertools import pairwise
from typing import Any

import torch
from torch import nn
from torch.nn.functional import cross_entropy


def networks(s: dict[str, Any]) -> tuple[nn.Module, nn.Module]:
    seed, widths = s["side"] // 2 ** (len(s["generator_filters"]) - 1), s["generator_filters"]
    generator = [
        nn.Linear(s["latent"] + 2, widths[0] * seed**2, bias=False),
        nn.Unflatten(1, (widths[0], seed, seed)),
        nn.BatchNorm2d(widths[0]),
        nn.LeakyReLU(s["leak"]),
    ]
    for a, b in pairwise(widths):
        doubling = nn.ConvTranspose2d(a, b, 4, 2, 1, bias=False)
        generator += [doubling, nn.BatchNorm2d(b), nn.LeakyReLU(s["leak"])]
    critic = []
    for a, b in pairwise([1, *s["filters"]]):
        critic += [nn.Conv2d(a, b, 4, 2, 1), nn.LeakyReLU(s["leak"])]
    features = s["filters"][-1] * (s["side"] // 2 ** len(s["filters"])) ** 2
    return (
        nn.Sequential(*generator, nn.Conv2d(widths[-1], 1, 3, 1, 1)).to(s["device"]),
        nn.Sequential(*critic, nn.Flatten(), nn.Linear(features, 3)).to(s["device"]),
    )


def main() -> None:
    s = json.loads(sys.argv[1])
    torch.set_default_device(s["device"])
    torch.set_num_threads(s["threads"])
    generator, critic = networks(s)
    for_generator, for_critic = (
        torch.optim.RMSprop(player.parameters(), s["learning_rate"], alpha=0.9)
        for player in (generator, critic)
    )
    n = s["batch_size"]
    real, labels = torch.randn(n, 1, s["side"], s["side"]), torch.arange(n) % 2

    def generate() -> torch.Tensor:
        return generator(torch.hstack([torch.randn(n, s["latent"]), torch.eye(2)[labels]]))

    def step() -> torch.Tensor:
        critic.requires_grad_(True)
        for turn in range(1, s["critic_steps"] + 1):
            # As in ours, the generator learns from the critic's last fakes.
            with torch.set_grad_enabled(turn == s["critic_steps"]):
                fake = generate()
            of_real, of_fake = critic(real), critic(fake.detach())
            between = torch.lerp(real, fake.detach(), torch.rand(n, 1, 1, 1)).requires_grad_()
            (slopes,) = torch.autograd.grad(critic(between)[:, 0].sum(), between, create_graph=True)
            loss = (of_fake[:, 0] - of_real[:, 0]).mean()
            loss += s["penalty"] * ((slopes.flatten(1).norm(dim=1) - 1) ** 2).mean()
            loss += cross_entropy(of_real[:, 1:], labels) + cross_entropy(of_fake[:, 1:], labels)
            for_critic.zero_grad()
            loss.backward()
            for_critic.step()
        judged = critic.requires_grad_(False)(fake)
        for_generator.zero_grad()
        (cross_entropy(judged[:, 1:], labels) - judged[:, 0].mean()).backward()
        for_generator.step()
        return next(generator.parameters()).sum()

    step().item()
    cpu, wall = time.process_time(), time.perf_counter()
    [step() for _ in range(s["steps"])][-1].item()
    print((time.process_time() - cpu) / s["steps"], (time.perf_counter() - wall) / s["steps"])


if __name__ == "__main__":
    main()
