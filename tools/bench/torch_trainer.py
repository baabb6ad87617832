"""Trains tools.bench.torch_pythia with PyTorch's own AdamW, clipping and schedule."""

import copy

import torch
from torch import Tensor

from tools.bench.torch_pythia import Pythia, Window


class Trainer:
    def __init__(
        self,
        model: Pythia,
        learn: str,
        latent: bool,
        steps: int,
        rate: float,
        anchor: float,
        bf16: bool = False,
    ) -> None:
        self.model, self.latent, self.steps, self.anchor, self.bf16 = (
            model,
            latent,
            steps,
            anchor,
            bf16,
        )
        chosen = model.parameters(learn)
        self.parameters = {name: tensor for name, (tensor, _) in chosen.items()}
        self.anchors = {
            n: p.detach().clone()
            for n, p in self.parameters.items()
            if anchor and n not in model.own
        }
        groups = [
            {
                "params": [tensor for tensor, own in chosen.values() if own == relative],
                "lr": rate * relative,
            }
            for relative in {own for _, own in chosen.values()}
        ]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
        self.schedule = torch.optim.lr_scheduler.CosineAnnealingLR(self.optimiser, steps)
        self.step = 0
        for module in model.backbone.modules():
            if isinstance(module, torch.nn.Linear) and not module.weight.requires_grad:
                # Otherwise group attention's transposed input makes PyTorch copy a frozen weight
                # for each token, and autocast narrows the weight anew at every step.
                module.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())
                module.to(torch.bfloat16 if bf16 else torch.float32)
        if latent and any(name.startswith("encoder.") for name in chosen):
            model.teacher = copy.deepcopy(model.backbone).requires_grad_(False)

    def find_gradients(self, batches: list[list[Window]]) -> dict[str, float]:
        """Leaves clipped gradients on the parameters, and returns what trainsink would log."""
        self.optimiser.zero_grad()
        record: dict[str, float] = {}
        for windows in batches:
            with torch.autocast("cpu", torch.bfloat16, self.bf16):
                terms = self.model.losses(windows, self.latent)
            torch.autograd.backward(terms["loss"] / len(batches))
            for name, term in terms.items():
                record[name] = record.get(name, 0) + term.item() / len(batches)
        if self.anchors:
            moves = [
                torch.nn.functional.mse_loss(self.parameters[n], start)
                for n, start in self.anchors.items()
            ]
            torch.autograd.backward(self.anchor * torch.stack(moves).mean())
        norm: Tensor = torch.nn.utils.clip_grad_norm_(self.parameters.values(), 1, foreach=True)
        return record | {"gradient_norm": norm.item()}

    def update(self, ema: tuple[float, float] = (0.996, 0.9999)) -> None:
        self.optimiser.step()
        self.schedule.step()
        if self.model.teacher is not self.model.backbone:
            decay = ema[0] + (ema[1] - ema[0]) * self.step / (self.steps - 1)
            for average, value in zip(
                self.model.teacher.parameters(), self.model.backbone.parameters(), strict=True
            ):
                average.lerp_(value.detach(), 1 - decay)
        self.step += 1
