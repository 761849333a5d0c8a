"""The tagger in torch, to be fitted. `tfrbench/judging/claims/network.py` computes the same in NumPy."""

import numpy as np
import torch
from torch import nn

from tfrbench.judging.claims.features import CUES
from tfrbench.judging.claims.tags import FIELDS, ROLES

EMBEDDING, STATE, LAYERS, CONTEXT = 96, 128, 3, 48


class Model(nn.Module):
    def __init__(self, names):
        super().__init__()
        self.names = names
        self.embedding = nn.EmbeddingBag(len(names), EMBEDDING, mode="sum")
        self.cues = nn.EmbeddingBag(len(CUES), STATE, mode="sum")
        self.depth = nn.Embedding(4, 2 * STATE)
        sizes = [EMBEDDING, *[2 * STATE] * (LAYERS - 1)]
        self.ahead = nn.ModuleList(nn.LSTM(size, STATE, batch_first=True) for size in sizes)
        self.back = nn.ModuleList(nn.LSTM(size, STATE, batch_first=True) for size in sizes)
        self.gist = nn.Linear(2 * STATE, CONTEXT)
        self.context = nn.Linear(2 * CONTEXT, 2 * STATE, bias=False)
        self.hidden = nn.Linear(2 * STATE, 2 * STATE)
        self.fields = nn.Linear(2 * STATE, sum(map(len, FIELDS.values())))
        self.anchor = nn.Linear(4 * STATE, 2 * STATE)
        self.mention = nn.Linear(2 * STATE, 2 * STATE)
        self.roles = nn.Linear(STATE, len(ROLES))
        self.drop = nn.Dropout(0.15)

    def forward(self, batch):
        """Scores of each word's fields, and of each pair's roles. Row 0 of the gists stands for no sentence."""
        embedded = self.embedding(batch["features"], batch["offsets"], batch["kept"])
        states = embedded.new_zeros(len(embedded), 2 * STATE)
        for index, mirror, real in batch["groups"]:
            encoded = self.encode(embedded[index], mirror)
            states = states.index_copy(0, index.flatten()[real], encoded.flatten(0, 1)[real])
        states = self.drop(states)
        gists = torch.relu(self.gist(states))
        gists = gists.new_zeros(len(batch["depth"]) + 1, CONTEXT).scatter_reduce(
            0, 1 + batch["sentence"][:, None].expand(-1, CONTEXT), gists, "amax"
        )
        around = self.drop(torch.cat([gists[batch["headings"]].amax(dim=1), gists[batch["previous"]]], dim=1))
        context = self.context(around) + self.depth(batch["depth"])
        hidden = self.drop(torch.relu(self.hidden(states) + context[batch["sentence"]]))
        anchor = self.anchor(torch.cat([states, hidden], dim=1)[batch["anchors"]])[batch["pair_anchor"]]
        mention = self.mention(states[batch["pair_mention"]])
        pairs = anchor[:, :STATE] + mention[:, :STATE] + anchor[:, STATE:] * mention[:, STATE:]
        return self.fields(hidden), self.roles(torch.relu(pairs + self.cues(batch["cues"])))

    def encode(self, values, mirror):
        """`mirror` turns each padded sentence round."""
        rows = torch.arange(len(values))[:, None]
        for layer, (ahead, back) in enumerate(zip(self.ahead, self.back, strict=True)):
            given = self.drop(values)
            states = torch.cat([ahead(given)[0], back(given[rows, mirror])[0][rows, mirror]], dim=2)
            values = values + states if layer else states
        return values


def load(path):
    with np.load(path) as stored:
        model = Model(stored["feature_names"].tolist())
        weights = {name: torch.as_tensor(stored[name] * stored[f"{name} scale"]) for name in model.state_dict()}
    model.load_state_dict(weights)
    return model.eval()


def save(model, path):
    """Each matrix as bytes, with a scale for each row."""
    stored = {"feature_names": model.names}
    for name, weight in model.state_dict().items():
        scale = np.abs(weight.numpy()).max(axis=-1, keepdims=True) / 127 + 1e-12
        stored |= {name: np.round(weight.numpy() / scale).astype(np.int8), f"{name} scale": scale}
    np.savez_compressed(path, **stored)
