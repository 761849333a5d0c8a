"""The code that fits the tagger, against the NumPy network that runs it."""

import numpy as np
import pytest

from tfrbench.judging.claims import network
from tfrbench.judging.claims.names import Subject

torch = pytest.importorskip("torch")

from tests.judging.claims.training import batches, examples, fit, model  # noqa: E402

SHOP = Subject(("visits", "orders"), "A web shop")
TRACE = examples.Trace(
    SHOP,
    "## Visits\nThey grew last month, and will climb{rise ch=visits} to 24k{end ch=visits}.\n"
    "The sale is on 3 May. It should double{times normal at=3 May ch=orders} orders.",
)


def scores(fitted, trace):
    tensors = batches.batch([batches.arrays(trace, {name: row for row, name in enumerate(fitted.names)})])
    with torch.no_grad():
        fields, roles = fitted(tensors)
    return fields[tensors["anchors"], : batches.WIDTHS[0]].softmax(1).numpy(), roles.softmax(1).numpy()


def test_when_a_trace_is_tagged_then_each_tag_finds_its_word_its_time_and_its_channel():
    found, tags = examples.tagged(TRACE)
    assert [found[n].words[tag.at].text for n, tag, _ in tags] == ["climb", "24k", "double"]
    linked = {found[m].words[k].text: role for (m, k), role in tags[2][2].items()}
    assert linked == {"3 may": "at", "orders": "ch"}


@pytest.mark.parametrize("tag", ["soars", "rise per=eon", "rise ch=profit"])
def test_when_a_tag_cannot_be_read_then_the_error_quotes_it(tag):
    with pytest.raises(ValueError, match=tag):
        examples.tagged(examples.Trace(SHOP, f"It goes up{{{tag}}}."))


def test_when_the_kept_traces_are_read_then_all_their_tags_can_be():
    traces = examples.read(examples.TRACES)
    assert sum(len(examples.tagged(trace)[1]) for trace in traces[::20]) > len(traces) / 10


def test_when_both_networks_read_a_trace_then_they_agree():
    types, roles = scores(model.load(network.WEIGHTS), TRACE)
    odds = [each for passage in network.tag(examples.tagged(TRACE)[0], 2) for each in passage]
    np.testing.assert_allclose([each.fields["type"] for each in odds], types, atol=1e-4)
    np.testing.assert_allclose([chances for each in odds for _, chances in each.roles], roles, atol=1e-4)


def test_when_the_tagger_is_refined_and_stored_then_it_has_learnt_the_new_word(tmp_path):
    trace, start = examples.Trace(SHOP, "Visits do the banana{fall ch=visits}."), model.load(network.WEIGHTS)
    model.save(fit.refined(start, [trace] * 16, epochs=20), tmp_path / "tagger.npz")
    fall = batches.FIELDS["type"].index("fall")
    assert scores(start, trace)[0][0, fall] < 0.5 < scores(model.load(tmp_path / "tagger.npz"), trace)[0][0, fall]
