"""The Pythia of tools.bench.torch_pythia, on the blocks of the library's Chronos-3."""

import torch
from chronos.chronos3.layers import query_logn

from tools.bench.torch_pythia import PATCH, Pythia

PREFIX = 3


class ThirdPythia(Pythia):
    def parameters(self, learn):
        """The weights that read text or give totals never learn."""
        idle = ("text.projector", "text.tags", "aggregation_head")
        chosen = super().parameters(learn)
        return {name: each for name, each in chosen.items() if not name.startswith(idle)}

    def blocks(self, blocks, x, live, keys):
        config, groups = self.backbone.config, torch.arange(len(x)) // self.rows
        hidden = torch.finfo(x.dtype).min
        seen = (groups[:, None] == groups)[None] & live.T[:, None]
        time, group = query_logn(
            groups, live, self.count, config.logn_ref_time, config.logn_ref_group
        )
        for block in blocks:
            x = block(
                x,
                position_ids=self.positions,
                attention_mask=hidden * ~keys[:, None, None],
                group_time_mask=hidden * ~seen[:, None],
                time_query_logn=time,
                group_query_logn=group,
                context_mask=keys[:, PREFIX : -1 - self.count],
                offset=PREFIX,
                angles_from_input=block is self.backbone.encoder.block[-1],
            )
        return x

    def encode(self, model, history, future):
        groups = torch.arange(len(history)) // self.rows
        embedded = model._embed(history, None, groups, future, None, self.count)
        x, live, self.positions, _ = model._prepend_text_tokens(
            embedded, history, None, groups, None
        )
        states = self.blocks(model.encoder.block[: self.split], x, live > 0, live > 0)
        return states, live > 0, embedded.loc_scale[:2]

    def decode(self, windows, states, live, w):
        increments = super().decode(windows, states, live, w)
        levels = increments.flatten(0, 1).unflatten(-1, (-1, PATCH))
        return self.backbone._monotone_quantiles(levels).view_as(increments)
