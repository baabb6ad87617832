"""LatentTSF in plain PyTorch, for the tests' goldens and as the peer of the benchmark.

It is written from the method's definition: DLinear takes its moving average, CMoS convolves, and
the heads flatten by feature. Parameters have the names that gst-pythia gives them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

# Given a tensor, and the heads if it holds attention weights, the tensor after dropout.
Dropout = Callable[[Tensor, int], Tensor]


@dataclass
class Shape:
    horizon: int = 96
    layers: int = 2
    heads: int = 4
    patch: int = 120
    period: int = 24
    rectify: bool = True
    normalize: bool = False


@dataclass
class Objective:
    pred: float = 10
    align: float = 15
    perceptual: float = 0
    reconstruction: float = 0
    reduce: str = "mean"
    align_over: str = "step"
    align_in: str = "latent"


def calendar_of(times: pd.DatetimeIndex) -> Tensor:
    shares = [times.hour / 23, times.dayofweek / 6, (times.day - 1) / 30]
    shares += [(times.dayofyear - 1) / 365]
    return torch.tensor([list(share) for share in shares]).T - 0.5


def usual_dropout(x: Tensor, _heads: int) -> Tensor:
    return functional.dropout(x, 0.1)


def standardise(x: Tensor, epsilon: float) -> tuple[Tensor, Tensor, Tensor]:
    mean = x.mean(-1, keepdim=True)
    deviation = torch.sqrt(x.var(-1, keepdim=True, unbiased=False) + epsilon)
    return (x - mean) / deviation, mean, deviation


def positions(count: int, width: int) -> Tensor:
    angles = torch.arange(count)[:, None] / 10000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)[:, :width]


class LatentTsf:
    """Windows are [batch, time, channel], and a backbone's series [batch, channel, time]."""

    def __init__(
        self, weights: dict[str, Tensor], backbone: str, shape: Shape, dropout: Dropout
    ) -> None:
        self.weights, self.backbone, self.shape, self.dropout = weights, backbone, shape, dropout
        self.latent = "latentencode.hidden.weight" in weights
        self.training = True

    def own(self, name: str) -> Tensor:
        return self.weights[name if name.startswith("latent") else f"latentpredict.{name}"]

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.own(f"{name}.weight"), self.own(f"{name}.bias"))

    def norm(self, name: str, x: Tensor) -> Tensor:
        gain, bias = self.own(f"{name}.weight"), self.own(f"{name}.bias")
        return functional.layer_norm(x, gain.shape, gain, bias)

    def drop(self, x: Tensor, heads: int = 0) -> Tensor:
        return self.dropout(x, heads) if self.training else x

    def encode(self, x: Tensor) -> Tensor:
        z = self.linear("latentencode.output", self.linear("latentencode.hidden", x).relu())
        return z.relu() if self.shape.rectify else z

    def decode(self, z: Tensor) -> Tensor:
        return self.linear("latentdecode.output", self.linear("latentdecode.hidden", z).relu())

    def dlinear(self, x: Tensor, _calendar: Tensor) -> Tensor:
        trend = functional.avg_pool1d(functional.pad(x, (12, 12), mode="replicate"), 25, 1)
        return self.linear("trend", trend) + self.linear("rest", x - trend)

    def by_phase(self, x: Tensor) -> Tensor:
        """[..., phase, period], the last period completed from the one before."""
        period, length = self.shape.period, x.shape[-1]
        if lacking := -length % period:
            x = torch.cat([x, x[..., length - period : length - period + lacking]], -1)
        return x.reshape(*x.shape[:-1], -1, period).transpose(-1, -2)

    def cmos(self, x: Tensor, _calendar: Tensor) -> Tensor:
        x, mean, deviation = standardise(x, 1e-10)
        taps, bias = self.own("filter.weight")[:, None], self.own("filter.bias")
        summary = functional.conv1d(x, taps, bias, stride=4, groups=x.shape[1])
        gates = self.linear("gate", summary).softmax(-1)
        experts = self.linear("experts", self.by_phase(x)).transpose(-1, -2)
        y = (gates[..., None] * experts.reshape(*gates.shape, -1)).sum(-2)
        return y[..., : self.shape.horizon] * deviation + mean

    def timebase(self, x: Tensor, _calendar: Tensor) -> Tensor:
        mean = x.mean(-1, keepdim=True)
        y = self.linear("output", self.linear("basis", self.by_phase(x - mean)))
        return y.transpose(-1, -2).flatten(-2)[..., : self.shape.horizon] + mean

    def attend(self, name: str, x: Tensor, memory: Tensor | None = None) -> Tensor:
        if memory is None:
            parts = [*self.linear(f"{name}.qkv", x).chunk(3, -1)]
        else:
            parts = [self.linear(f"{name}.q", x), *self.linear(f"{name}.kv", memory).chunk(2, -1)]
        heads = self.shape.heads
        q, k, v = (part.reshape(*part.shape[:2], heads, -1).transpose(1, 2) for part in parts)
        weights = (q @ k.transpose(-1, -2) / math.sqrt(q.shape[-1])).softmax(-1)
        mixed = (self.drop(weights, heads) @ v).transpose(1, 2).flatten(2)
        return self.norm(f"{name}.norm", x + self.drop(self.linear(f"{name}.o", mixed)))

    def blocks(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        for name in (f"block.{layer}" for layer in range(self.shape.layers)):
            x = self.attend(f"{name}.self", x)
            if context is not None:
                last = x[:, -1].reshape(len(context), -1, x.shape[-1])
                last = self.attend(f"{name}.cross", last, context).reshape(len(x), 1, -1)
                x = torch.cat([x[:, :-1], last], 1)
            hidden = self.drop(functional.gelu(self.linear(f"{name}.mlp.hidden", x)))
            y = self.drop(self.linear(f"{name}.mlp.output", hidden))
            x = self.norm(f"{name}.mlp.norm", x + y)
        return x

    def embed_patches(self, x: Tensor, stride: int) -> Tensor:
        tokens = functional.linear(x.unfold(-1, self.shape.patch, stride), self.own("patch.weight"))
        return tokens + positions(*tokens.shape[-2:])

    def head(self, by_feature: Tensor, batch: int) -> Tensor:
        """gst-pythia keeps the weight's columns by token."""
        _, width, count = by_feature.shape
        weight = self.own("head.weight").reshape(-1, count, width).transpose(1, 2).flatten(1)
        y = functional.linear(by_feature.flatten(1), weight, self.own("head.bias"))
        return self.drop(y).reshape(batch, -1, self.shape.horizon)

    def patchtst(self, x: Tensor, _calendar: Tensor) -> Tensor:
        x, mean, deviation = standardise(x, 1e-5)
        stride = self.shape.patch // 2
        tokens = self.embed_patches(functional.pad(x, (0, stride), mode="replicate"), stride)
        tokens = self.blocks(self.drop(tokens.flatten(0, 1)))
        parts = [self.own(f"norm.{name}") for name in ("mean", "variance", "weight", "bias")]
        normed = functional.batch_norm(
            tokens.transpose(1, 2), parts[0], parts[1], parts[2], parts[3], self.training
        )
        return self.head(normed, len(x)) * deviation + mean

    def itransformer(self, x: Tensor, calendar: Tensor) -> Tensor:
        x, mean, deviation = standardise(x, 1e-5)
        tokens = self.blocks(self.drop(self.linear("series", torch.cat([x, calendar], 1))))
        return self.linear("head", self.norm("norm", tokens))[:, : x.shape[1]] * deviation + mean

    def timexer(self, x: Tensor, calendar: Tensor) -> Tensor:
        x, mean, deviation = standardise(x, 1e-5)
        context = self.drop(self.linear("series", torch.cat([x, calendar], 1)))
        tokens = self.embed_patches(x[..., x.shape[-1] % self.shape.patch :], self.shape.patch)
        tokens = torch.cat([tokens, self.own("globals")[:, None].expand(len(x), -1, 1, -1)], 2)
        tokens = self.norm("norm", self.blocks(self.drop(tokens.flatten(0, 1)), context))
        return self.head(tokens.transpose(1, 2), len(x)) * deviation + mean

    def predict(self, states: Tensor, calendar: Tensor) -> Tensor:
        if self.shape.normalize:
            states = functional.layer_norm(states, states.shape[-1:])
        y: Tensor = getattr(self, self.backbone)(states.transpose(1, 2), calendar.transpose(1, 2))
        return y.transpose(1, 2)

    def forecast(self, x: Tensor, calendar: Tensor) -> Tensor:
        if not self.latent:
            return self.predict(x, calendar)
        return self.decode(self.predict(self.encode(x), calendar))

    def loss(self, x: Tensor, calendar: Tensor, y: Tensor, weights: Objective) -> Tensor:
        """`x` and `y` are observations."""
        if not self.latent:
            return functional.mse_loss(self.predict(x, calendar), y)
        return self.latent_loss(self.predict(self.encode(x), calendar), self.encode(y), y, weights)

    def latent_loss(self, p: Tensor, z: Tensor, y: Tensor, weights: Objective) -> Tensor:
        summed = weights.reduce == "sum"
        loss = weights.pred * functional.mse_loss(p, z) * (p[0].numel() if summed else 1)
        a, b = (p, z) if weights.align_in == "latent" else (self.decode(p), y)
        if weights.align_over == "window":
            a, b = a.flatten(1), b.flatten(1)
        loss = loss + weights.align * (1 - functional.cosine_similarity(a, b, -1).mean())
        if weights.perceptual:
            loss = loss + weights.perceptual * functional.mse_loss(self.decode(p), y)
        if weights.reconstruction:
            error = functional.l1_loss(self.decode(z), y) * (y.shape[-1] if summed else 1)
            loss = loss + weights.reconstruction * error
        return loss
