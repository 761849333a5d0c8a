"""Refine the tagger on tagged traces: `python -m tests.judging.claims.training.fit OUTPUT.npz [TRACES.txt ...]`."""

import argparse
import copy
from pathlib import Path

import torch

from tests.judging.claims.training.batches import WIDTHS, arrays, batch
from tests.judging.claims.training.examples import TRACES, read
from tests.judging.claims.training.model import load, save
from tfrbench.judging.claims.network import WEIGHTS

FORGOTTEN = 0.06  # the share of the words' features hidden at each step, so that a new word is no surprise


def loss(model, tensors):
    """Cross-entropy for each claim: of every word's type, of the anchors' other fields, and of their pairs' roles."""
    fields, roles = model(tensors)
    anchors = tensors["anchors"]
    types, *others = (part.log_softmax(1) for part in fields.split(WIDTHS, dim=1))
    plain = tensors["taught"].index_fill(0, anchors, 0)
    chances = torch.cat([types, *others], dim=1)[anchors]
    total = (types[:, 0] * plain).sum() + (chances * tensors["fields"]).sum()
    return -(total + (roles.log_softmax(1) * tensors["roles"]).sum()) / max(1, len(anchors))


def refined(start, traces, epochs=4, rate=1e-3, kept=0.3):
    """The result is averaged with `start`, which weighs `kept`, so that less is forgotten of what that had learnt."""
    torch.manual_seed(0)
    model, rows = copy.deepcopy(start).train(), {name: row for row, name in enumerate(start.names)}
    forgettable = torch.tensor([name[0] != "<" for name in model.names])
    batches = torch.utils.data.DataLoader([arrays(trace, rows) for trace in traces], 16, True, collate_fn=batch)
    optimiser = torch.optim.AdamW(model.parameters(), rate, (0.9, 0.98), weight_decay=0.01, fused=True)
    steps = epochs * len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min(10 * (n + 1), steps - n) / steps)
    for _ in range(epochs):
        for tensors in batches:
            tensors["kept"] *= torch.rand_like(tensors["kept"]) >= FORGOTTEN * forgettable[tensors["features"]]
            optimiser.zero_grad()
            loss(model, tensors).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 2)
            optimiser.step()
            schedule.step()
    before = start.state_dict()
    model.load_state_dict({name: weight.lerp(before[name], kept) for name, weight in model.state_dict().items()})
    return model.eval()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("traces", nargs="*", type=Path, help="learnt together with the kept ones")
    parser.add_argument("--start", default=WEIGHTS)
    given = parser.parse_args()
    save(refined(load(given.start), [trace for path in (TRACES, *given.traces) for trace in read(path)]), given.output)
