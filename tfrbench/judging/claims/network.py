"""The tagger: a small recurrent network, in NumPy, that says which words bear a claim and of what kind.

Its weights are fitted by `tests/judging/claims/training`, whose model.py is this network in torch.
"""

import threading
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import accumulate, combinations
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from .features import CUES, Features, candidates, features
from .passages import Passage
from .tags import FIELDS
from .word import Word

Floats: TypeAlias = NDArray[np.float32]
_ENDS = list(accumulate(map(len, FIELDS.values()), initial=0))
LIKELY = 0.4  # a word less likely than this to bear a claim is passed over
_NEAR = 12  # words
WEIGHTS = files(__package__).joinpath("tagger.npz")
# The tagger's products are too small to share out, and threads that tag at once only fight over the GIL.
_TAGGING, _blas = threading.Lock(), cache(ThreadpoolController)


class Odds(NamedTuple):
    """The chances of each value of each field for word `at`, and of each role for each time and channel in reach."""

    at: int
    fields: dict[str, list[float]]
    roles: list[tuple[Word, list[float]]]


class _Weights:
    def __init__(self) -> None:
        with WEIGHTS.open("rb") as file, np.load(file) as stored:
            self.features = {name: row for row, name in enumerate(stored["feature_names"].tolist())}
            self.arrays: dict[str, Floats] = {
                name: stored[name] * stored[f"{name} scale"] for name in stored if f"{name} scale" in stored
            }

    def linear(self, name: str, values: Floats) -> Floats:
        return values @ self.arrays[f"{name}.weight"].T + self.arrays.get(f"{name}.bias", 0)

    def summed(self, table: str, rows: dict[str, int], names: Sequence[Features]) -> Floats:
        weight = self.arrays[f"{table}.weight"]
        return np.array([weight[[rows[name] for name in each if name in rows]].sum(axis=0) for each in names])


_weights = cache(_Weights)


class _Encoded(NamedTuple):
    states: Floats
    hidden: Floats
    gist: Floats
    mentions: Floats


def tag(passages: Sequence[Passage], channels: int) -> list[list[Odds]]:
    """For each passage, the odds of each word that may bear a claim."""
    with _TAGGING, _blas().limit(limits=1, user_api="blas"):
        return list(_tagged(passages, channels))


def _tagged(passages: Sequence[Passage], channels: int) -> Iterator[list[Odds]]:
    weights = _weights()
    encoded = [_encode(features(passage, channels)) for passage in passages]
    for here, (passage, own) in enumerate(zip(passages, encoded, strict=True)):
        nothing = np.zeros_like(own.gist)
        above = np.max([nothing, *(encoded[at].gist for at in passage.headings[-3:])], axis=0)
        before = nothing if passage.previous is None else encoded[passage.previous].gist
        context = weights.linear("context", np.concatenate([above, before]))
        hidden = np.maximum(own.hidden + context + weights.arrays["depth.weight"][passage.depth], 0)
        scores = weights.linear("fields", hidden)[:-1]
        found = []
        types = _gathered(_softmax(scores[:, : _ENDS[1]]), passage)
        for at in np.flatnonzero(types[:, 0] < 1 - LIKELY).tolist():
            fields = {name: _softmax(scores[at, _ENDS[n] : _ENDS[n + 1]]).tolist() for n, name in enumerate(FIELDS)}
            fields["type"] = types[at].tolist()
            near = [m for m in candidates(passages, here, at) if channels > 1 or passages[m.passage].words[m.at].when]
            words, roles = [passages[m.passage].words[m.at] for m in near], []
            if near:
                mention = np.array([encoded[m.passage].mentions[m.at] for m in near])
                anchor = weights.linear("anchor", np.concatenate([own.states[at], hidden[at]]))
                half = len(anchor) // 2
                pairs = anchor[:half] + mention[:, :half] + anchor[half:] * mention[:, half:]
                pairs += weights.summed("cues", CUES, [m.cues for m in near])
                roles = _softmax(weights.linear("roles", np.maximum(pairs, 0))).tolist()
            found.append(Odds(at, fields, list(zip(words, roles, strict=True))))
        yield found


def _gathered(types: Floats, passage: Passage) -> Floats:
    """The chance of "picks up" may be split between its words. The likeliest of them takes it all."""
    kinds, none = types[:, 1:].argmax(axis=1), types[:, 0]
    order = [at for at in none.argsort().tolist() if none[at] < 0.98]
    for at, other in combinations(order, 2):
        alike = kinds[other] == kinds[at] and abs(other - at) <= _NEAR and not passage.words[other].amount
        if alike and none[at] < 1 and 0.5 < none[other] < 1:
            share = min(1, none[at] / (1 - none[other]))
            types[at, 1:] += share * types[other, 1:]
            none[at] -= share * (1 - none[other])
            none[other], types[other, 1:] = 1, 0
    return types


@lru_cache(maxsize=4096)  # sentences that differ only in their figures and dates have the same features
def _encode(sentence: tuple[Features, ...]) -> _Encoded:
    weights = _weights()
    states = weights.summed("embedding", weights.features, sentence)
    for layer in range(sum(name.startswith("ahead") for name in weights.arrays) // 4):
        both = np.hstack([_lstm(f"ahead.{layer}", states), _lstm(f"back.{layer}", states[::-1])[::-1]])
        states = states + both if layer else both
    gist = np.maximum(weights.linear("gist", states), 0).max(axis=0)
    return _Encoded(states, weights.linear("hidden", states), gist, weights.linear("mention", states))


def _lstm(name: str, values: Floats) -> Floats:
    given, recurrent, *biases = (
        _weights().arrays[f"{name}.{part}_l0"] for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    size = recurrent.shape[1]
    states, cell = np.zeros((len(values) + 1, size), np.float32), np.zeros(size, np.float32)
    for step, inputs in enumerate(values @ given.T + biases[0] + biases[1]):
        scores = inputs + recurrent @ states[step]
        gates = 0.5 + 0.5 * np.tanh(0.5 * scores)
        cell = gates[size : 2 * size] * cell + gates[:size] * np.tanh(scores[2 * size : 3 * size])
        states[step + 1] = gates[3 * size :] * np.tanh(cell)
    return states[1:]


def _softmax(scores: Floats) -> Floats:
    powers: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers
