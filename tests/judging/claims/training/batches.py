"""Traces as arrays: a row for each word, for each anchor, and for each pair of an anchor and a time or channel."""

import numpy as np
import torch

from tests.judging.claims.training.examples import tagged
from tfrbench.judging.claims.features import CUES, candidates, features
from tfrbench.judging.claims.tags import FIELDS, ROLES

WIDTHS = [len(values) for values in FIELDS.values()]
HEADINGS = 3
LENGTHS = (8, 13, 19, 28, 44, 1000)  # sentences of like length are padded together


def arrays(trace, rows):
    """`rows` gives each feature's row of the embedding."""
    found, tags = tagged(trace)
    starts = np.cumsum([0, *(len(passage.words) + 1 for passage in found)])
    words = [word for passage in found for word in features(passage, len(trace.subject.channels))]
    known = [[rows[name] for name in word if name in rows] for word in words]
    taught = np.ones(len(words), dtype=np.float32)
    taught[starts[1:] - 1] = 0  # the marks that close the sentences
    pairs = [
        (anchor, starts[m] + k, ROLES.index(role), *(CUES[cue] for cue in seen))
        for anchor, (n, tag, roles) in enumerate(tags)
        for m, k, seen in candidates(found, n, tag.at)
        if (role := roles.get((m, k), "")) is not None
    ]
    pairs = np.array(pairs, dtype=int).reshape(-1, 7)
    fields = [
        [value == getattr(tag, name) for name, values in FIELDS.items() for value in values] for _, tag, _ in tags
    ]
    headings = [([-1] * HEADINGS + list(passage.headings))[-HEADINGS:] for passage in found]
    return {
        "features": np.array([row for word in known for row in word], dtype=int),
        "counts": np.array([len(word) for word in known], dtype=int),
        "taught": taught,
        "lengths": np.diff(starts),
        "headings": np.array(headings, dtype=int).reshape(-1, HEADINGS),
        "previous": np.array([-1 if passage.previous is None else passage.previous for passage in found], dtype=int),
        "depth": np.array([passage.depth for passage in found], dtype=int),
        "anchors": np.array([starts[n] + tag.at for n, tag, _ in tags], dtype=int),
        "pair_anchor": pairs[:, 0],
        "pair_mention": pairs[:, 1],
        "cues": pairs[:, 3:],
        "fields": np.array(fields, dtype=np.float32).reshape(-1, sum(WIDTHS)),
        "roles": np.eye(len(ROLES), dtype=np.float32)[pairs[:, 2]],
    }


def batch(traces):
    def joined(name):
        return np.concatenate([trace[name] for trace in traces])

    def shifted(name, table):
        """Rows of `table`, counted through the batch."""
        sizes = [len(trace[table]) for trace in traces]
        shifts = np.repeat(np.cumsum(sizes) - sizes, [len(trace[name]) for trace in traces])
        return (joined(name).T + shifts).T

    lengths, counts = joined("lengths"), joined("counts")
    found = {name: joined(name) for name in ("features", "cues", "taught", "depth", "fields", "roles")} | {
        "offsets": np.cumsum(counts) - counts,
        "kept": np.ones(counts.sum(), dtype=np.float32),
        "sentence": np.repeat(np.arange(len(lengths)), lengths),
        "anchors": shifted("anchors", "counts"),
        "pair_anchor": shifted("pair_anchor", "anchors"),
        "pair_mention": shifted("pair_mention", "counts"),
    }
    found |= {name: (shifted(name, "lengths") + 1) * (joined(name) >= 0) for name in ("headings", "previous")}
    groups = [[torch.as_tensor(part) for part in group] for group in _groups(lengths)]
    return {name: torch.as_tensor(array) for name, array in found.items()} | {"groups": groups}


def _groups(lengths):
    """For sentences of like length: each word's row, its place when read backwards, and which are no padding."""
    starts, sizes = np.cumsum(lengths) - lengths, np.searchsorted(LENGTHS, lengths)
    for size in np.unique(sizes):
        length, places = lengths[sizes == size, None], np.arange(lengths[sizes == size].max())
        real = places < length
        yield (
            starts[sizes == size, None] + places * real,
            np.where(real, length - 1 - places, places),
            np.flatnonzero(real),
        )
