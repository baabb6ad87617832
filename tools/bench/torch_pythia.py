"""Pythia in PyTorch, written from the paper and docs/pythia.md on the blocks of Amazon's library.

It shares no code with the product. Goldens come from it, and training is timed beside it.
Windows have one target, in row 0, and one shape; context is padded and masked.
"""

import datetime
import fnmatch
import math
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

PATCH = 16
SIZES = {"tiny": (1, 1), "small": (1, 2), "medium": (1, 3), "large": (2, 4), "xlarge": (3, 5)}


@dataclass
class Event:
    text: Tensor
    known: float
    start: float = math.nan
    end: float = math.nan
    value: float = math.nan


@dataclass
class Window:
    history: Tensor  # [rows, length]
    future: Tensor  # [rows, horizon], NaN where unknown
    outcome: Tensor  # [horizon], NaN where it is shown or missing
    origin: datetime.datetime  # steps are hours
    descriptions: list[Tensor] = field(default_factory=list)
    names: list[Tensor] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    masked: bool = False


def slog(x: float) -> float:
    return math.copysign(math.log1p(abs(x)) / 4, x)


def query_features(window: Window, patch: int, task_id: bool) -> list[float]:
    time = window.origin + datetime.timedelta(hours=patch * PATCH + 1)
    turns = [time.hour / 24, time.weekday() / 7, (time.day - 1) / 31, (time.month - 1) / 12]
    angles = [patch / 2**i for i in range(8)] + [2 * math.pi * turn for turn in turns]
    waves = [wave(angle) for angle in angles for wave in (math.sin, math.cos)]
    return [
        *waves,
        1,
        0,
        slog(patch * PATCH + 1),
        task_id and not window.masked,
        task_id and window.masked,
    ]


def event_features(event: Event, mean: float, deviation: float, patch: int) -> list[float]:
    def squash(value: float) -> float:
        return max(-12, min(12, math.asinh((value - mean) / deviation))) / 2

    scheduled, valued = not math.isnan(event.start), not math.isnan(event.value)
    times = [1, slog(event.start), slog(min(event.end, 1e4))] if scheduled else [0, 0, 0]
    level = [1, squash(event.value)] if valued else [0, 0]
    bits = [patch >= 0 and event.start <= patch * PATCH + i + 1.5 < event.end for i in range(PATCH)]
    return [slog(max(event.known, -1e4)), squash(0), *times, *level, patch >= 0, *bits]


def summary(values: Tensor) -> list[float]:
    seen = ~values.isnan()
    x, time = values[seen].double(), (torch.arange(len(values)) / len(values))[seen].double()
    mean, deviation = x.mean(), x.std(correction=0)
    z, centred = (x - mean) / deviation, time - time.mean()
    trend = [(z[-1] - z[0]).asinh(), ((centred * z).sum() / centred.square().sum()).asinh()]
    bins = [z[(4 * time).floor() == i].mean().nan_to_num() for i in range(4)]
    levels = [slog(float(v)) for v in (mean, deviation, x[0], x[-1])]
    return [*levels, *map(float, trend), len(x) / len(values), slog(len(x)), *map(float, bins)]


class Pythia:
    """`own` holds Pythia's parameters by name; `settings` are the elements' properties."""

    def __init__(self, backbone: Any, own: dict[str, Tensor], settings: dict[str, Any]) -> None:
        self.backbone, self.teacher, self.own, self.settings = backbone, backbone, own, settings
        self.split = 2 * len(backbone.encoder.block) // 3
        self.context_layers, self.layers = SIZES[settings.get("size", "tiny")]

    def parameters(self, learn: str) -> dict[str, tuple[Tensor, float]]:
        """Those that learn, with their relative rates."""
        last, chosen = len(self.backbone.encoder.block) - 1, {}
        for name, tensor in (self.own | dict(self.backbone.named_parameters())).items():
            group = name.split(".")[0]
            if name.startswith("encoder.block."):
                block = int(name.split(".")[2])
                group = (
                    "encoder"
                    if block < self.split
                    else "last"
                    if block == last
                    else f"decoder.{block - self.split}"
                )
            elif name not in self.own:
                group = "embedding" if group in ("shared", "input_patch_embedding") else "head"
            rules = [(*rule.split("="), "1")[:2] for rule in learn.split(",")]
            group = "context" if group == "pool" else group
            rate = next(
                (float(rate) for pattern, rate in rules if fnmatch.fnmatch(group, pattern)), 0
            )
            tensor.requires_grad_(rate > 0)
            if rate > 0:
                chosen[name] = (tensor, rate)
        return chosen

    def dense(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.own[f"{name}.weight"], self.own[f"{name}.bias"])

    def norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(
            x, x.shape[-1:], self.own[f"{name}.weight"], self.own[f"{name}.bias"]
        )

    def mlp(self, name: str, x: Tensor) -> Tensor:
        return self.dense(f"{name}.output", self.dense(f"{name}.hidden", x).relu())

    def attend(self, name: str, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
        width = q.shape[-1]
        each = max(d for d in range(1, 65) if width % d == 0)
        q, k, v = (x.unflatten(-1, (-1, each)).transpose(1, 2) for x in (q, k, v))
        mixed = functional.scaled_dot_product_attention(
            q, k, v, None if mask is None else mask[:, None]
        )
        return self.dense(f"{name}.o", mixed.transpose(1, 2).flatten(2))

    def layer(
        self,
        name: str,
        x: Tensor,
        mask: Tensor | None,
        memory: Tensor | None = None,
        live: Tensor | None = None,
    ) -> Tensor:
        q, k, v = self.dense(f"{name}.self.qkv", self.norm(f"{name}.self.norm", x)).chunk(3, -1)
        x = x + self.attend(f"{name}.self", q, k, v, mask)
        if memory is not None:
            q = self.dense(f"{name}.cross.q", self.norm(f"{name}.cross.norm", x))
            k, v = self.dense(f"{name}.cross.kv", memory).chunk(2, -1)
            x = x + self.attend(f"{name}.cross", q, k, v, live)
        return x + self.mlp(f"{name}.mlp", self.norm(f"{name}.norm", x))

    def blocks(self, blocks: Any, x: Tensor, live: Tensor, keys: Tensor) -> Tensor:
        encoder, groups = self.backbone.encoder, torch.arange(len(x)) // self.rows
        in_time = encoder._expand_and_invert_time_attention_mask(keys, x.dtype)
        in_group = encoder._construct_and_invert_group_time_mask(groups, live.to(x.dtype), x.dtype)
        for block in blocks:
            positions = torch.arange(x.shape[1])[None]
            x = block(x, position_ids=positions, attention_mask=in_time, group_time_mask=in_group)[
                0
            ]
        return x

    def encode(self, model: Any, history: Tensor, future: Tensor) -> tuple[Tensor, Tensor, Any]:
        past, seen, scale = model._prepare_patched_context(history)
        ahead, _ = model._prepare_patched_future(future, None, scale, self.count, len(history))
        reg = model.shared.weight[1].expand(len(history), 1, -1)
        x = torch.cat(
            [model.input_patch_embedding(past), reg, model.input_patch_embedding(ahead)], 1
        )
        live = functional.pad(seen, (0, 1 + self.count), value=True)
        return self.blocks(model.encoder.block[: self.split], x, live, live), live, scale

    def predict(
        self, name: str, windows: list[Window], states: Tensor, live: Tensor, layers: int
    ) -> Tensor:
        task_id = name == "readout" or self.settings.get("task-id", True)
        features = [[query_features(w, j, task_id) for j in range(self.count)] for w in windows]
        x = self.dense(f"{name}.query", torch.tensor(features, dtype=torch.float32)).float()
        memory = functional.layer_norm(states, states.shape[-1:], eps=1e-10)
        for i in range(layers):
            x = self.layer(f"{name}.layer.{i}", x, None, memory, live[:, None])
        return self.dense(f"{name}.output", x).float() if f"{name}.output.weight" in self.own else x

    def evidence(self, name: str, windows: list[Window]) -> tuple[Tensor, Tensor]:
        """Padded tokens, and each one's patch: -1 for all, and -2 for padding."""
        inputs: dict[str, list[tuple[int, int, Tensor]]] = {
            kind: [] for kind in ("entity", "event", "name", "time", "summary")
        }
        patches: list[list[int]] = [[] for _ in windows]

        def add(kind: str, sample: int, patch: int, values: Any) -> None:
            if kind not in ("time", "summary") or not self.settings.get("paired", True):
                patches[sample].append(patch)
            inputs[kind].append(
                (sample, len(patches[sample]) - 1, torch.as_tensor(values, dtype=torch.float32))
            )

        for b, window in enumerate(windows):
            target = window.history[0][~window.history[0].isnan()].double()
            scale = float(target.mean()), float(target.std(correction=0))
            for text in window.descriptions:
                add("entity", b, -1, text)
            for text, values in zip(window.names, window.history[1:], strict=True):
                add("name", b, -1, text)
                add("summary", b, -1, summary(values))
            for patch in range(-1, self.count):
                for event in window.events:
                    features = event_features(event, *scale, patch)
                    if patch < 0 or any(features[-PATCH:]):
                        add("event", b, patch, event.text)
                        add("time", b, patch, features)
        longest, width = max(map(len, patches)), len(self.own[f"{name}.entity.bias"])
        tokens = torch.zeros(len(windows), longest, width)
        for kind, rows in inputs.items():
            rows = rows or [
                (
                    -1,
                    0,
                    torch.zeros(
                        self.own[
                            f"{name}.{kind}{'.hidden' * (kind in ('time', 'summary'))}.weight"
                        ].shape[1]
                    ),
                )
            ]
            samples, places, values = zip(*rows, strict=True)
            y = (self.mlp if kind in ("time", "summary") else self.dense)(
                f"{name}.{kind}", torch.stack(values)
            )
            tokens = tokens.index_put(
                (torch.tensor(samples), torch.tensor(places)),
                y.float() * (samples[0] >= 0),
                accumulate=True,
            )
        return tokens, torch.tensor([row + [-2] * (longest - len(row)) for row in patches])

    def context(self, windows: list[Window]) -> tuple[Tensor, Tensor]:
        if self.settings.get("context-module") == "poolcontext":
            x, patches = self.evidence("pool", windows)
            x = x + self.mlp("pool.mlp", self.norm("pool.norm", x))
            every = torch.arange(-1, self.count)
            members = (patches[:, None] == every[:, None]).float()
            counts = members.sum(-1, keepdim=True)
            return members / counts.clamp(min=1) @ x, torch.where(counts[..., 0] > 0, every, -2)
        x, patches = self.evidence("context", windows)
        for i in range(self.context_layers):
            x = self.layer(f"context.layer.{i}", x, (patches > -2)[:, None])
        return x, patches

    def correct(self, n: Tensor, answers: Tensor, patches: Tensor) -> Tensor:
        mask = (patches[:, None] == -1) | (patches[:, None] == torch.arange(self.count)[:, None])
        q, (k, v) = (
            self.dense("correction.q", self.norm("correction.norm", n)),
            answers.chunk(2, -1),
        )
        return n + self.dense("correction.delta", self.attend("correction", q, k, v, mask))

    def latent_loss(
        self,
        n: Tensor,
        w: Tensor,
        t: Tensor,
        m: Tensor,
        answers: Tensor,
        patches: Tensor,
        supervised: Tensor,
    ) -> dict[str, Tensor]:
        def error(z: Tensor) -> Tensor:
            return (
                (functional.normalize(z, dim=-1) - functional.normalize(t, dim=-1)).abs().mean(-1)
            )

        def size(z: Tensor) -> Tensor:
            return (z.square().mean(-1) + 1e-8).sqrt().log()

        def each(values: Tensor) -> Tensor:
            return (values * supervised).sum(1) / supervised.sum(1)

        terms = {
            "jepa": each(error(w)).mean(),
            "scale": each(functional.smooth_l1_loss(size(w), size(t), reduction="none")).mean(),
        }
        a, b = error(self.correct(n.detach(), answers, patches)), error(n).detach()
        if self.settings.get("reference") == "minimum":
            real = patches > -2
            others = m.masked_scatter(real[..., None], m[real].roll(-(int(real.sum()) // 2), 0))
            for wrong in (torch.zeros_like(m), others):
                b = b.minimum(
                    error(self.correct(n, self.dense("correction.kv", wrong), patches)).detach()
                )
        if self.settings.get("reference") == "fixed":
            terms["reference"] = functional.softplus(each(a) - each(b)).mean()
        else:
            terms["reference"] = each(b * functional.softplus((a - b) / b)).mean()
        return terms | {"loss": terms["jepa"] + 0.05 * terms["scale"] + terms["reference"]}

    def decode(
        self, windows: list[Window], states: Tensor, live: Tensor, w: Tensor | None
    ) -> Tensor:
        readout, first = self.settings.get("readout", "residual"), states.shape[1] - self.count
        if w is not None:
            own = states[:: self.rows, first:]
            states = states.clone()
            states[:: self.rows, first:] = (
                own + self.dense("readout.map", w) if readout == "residual" else w
            )
        if readout == "query":
            x = self.predict("readout", windows, states[:: self.rows], live[:: self.rows], 2)
            return self.dense("readout.head", self.norm("readout.norm", x))
        keys = live.clone()
        keys[:, : first - 1] &= self.settings.get("history", True)
        keys[:, first - 1] &= self.settings.get("reg", True)
        x = self.blocks(self.backbone.encoder.block[self.split :], states, live, keys)
        quantiles: Tensor = self.backbone.output_patch_embedding(
            self.backbone.encoder.final_layer_norm(x[:: self.rows, first:])
        )
        return quantiles

    def losses(self, windows: list[Window], latent: bool) -> dict[str, Tensor]:
        self.rows, horizon = windows[0].future.shape
        self.count = math.ceil(horizon / PATCH)
        history, future = (
            torch.cat([w.history for w in windows]),
            torch.cat([w.future for w in windows]),
        )
        outcome = functional.pad(
            torch.stack([w.outcome for w in windows]), (0, -horizon % PATCH), value=math.nan
        )
        states, live, (mean, deviation) = self.encode(self.backbone, history, future)
        world = None
        if self.own:
            n = self.predict(
                "predictor", windows, states[:: self.rows], live[:: self.rows], self.layers
            )
            m, patches = self.context(windows)
            answers = self.dense("correction.kv", m)
            world = self.correct(n, answers, patches)
        if latent and world is not None:
            future[:: self.rows] = future[:: self.rows].where(
                outcome[:, :horizon].isnan(), outcome[:, :horizon]
            )
            with torch.no_grad():
                t = self.encode(self.teacher, history, future)[0][:: self.rows, -self.count :]
            return self.latent_loss(
                n,
                world,
                t,
                m,
                answers,
                patches,
                (~outcome.isnan()).unflatten(1, (-1, PATCH)).any(-1),
            )
        scaled = self.decode(
            windows, states, live, n if self.settings.get("latent") == "numerical" else world
        )
        truth = (
            ((outcome - mean[:: self.rows]) / deviation[:: self.rows])
            .asinh()
            .unflatten(1, (-1, 1, PATCH))
        )
        miss = truth.nan_to_num() - scaled.float().unflatten(-1, (-1, PATCH))
        pinball = (self.backbone.quantiles[:, None] - (miss < 0).float()) * miss
        return {
            "loss": (pinball.mean(2, keepdim=True) * ~truth.isnan()).sum() / (~truth.isnan()).sum()
        }
