"""Against a loopback server that answers as the MediaWiki API is documented to."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.data.samples import sales
from tests.events.windows import texts, view_at
from tfrbench import load_windows
from tfrbench.errors import UserError
from tfrbench.events import revisions
from tfrbench.events.settings import EventsSettings
from tfrbench.events.sources import open_sources
from tfrbench.protocol import RunStopped, WindowUnfinished

EARLY = """{{Current events|year=2020|month=05|day=9|content=
<!-- All news items below this line
* A bullet in a comment.
-->'''Business and economy'''
*[[Port strike of 2020|Port strike]]
**[[Docker]]s vote on a ''strike'' &amp; a march.<ref>A note</ref> [https://news.example/a (Daily Example)]
* Rain floods {{convert|5|km}} of road.
<!-- All news items above this line -->}}"""
LATE = "*The strike went on to halve sales that week."
PAGES = {  # oldest revision first
    "Portal:Current events/2020 May 9": [(1, "2020-05-09T18:00:00Z", EARLY), (2, "2020-05-10T00:00:01Z", LATE)],
    "Portal:Current events/2020 May 11": [(3, "2020-05-11T09:00:00Z", "*The port closes.")],
}
KNOWN = ["Port strike: Dockers vote on a strike & a march. (Daily Example)", "Rain floods 5 km of road."]
VIEW = view_at("2020-05-10")


class Wiki(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.requests.append(query | {"agent": self.headers["User-Agent"]})
        status, body = self.server.faults.pop(0) if self.server.faults else (200, self.answer(query))
        if status is None:
            return  # the connection drops
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", body)
        self.end_headers()
        self.wfile.write(body.encode())

    def answer(self, query):
        page = {"title": query["titles"]}
        start = query.get("rvstart", "9") if self.server.honours_dates else "9"
        if page["title"] not in PAGES:
            page["missing"] = True
        elif saved := [revision for revision in PAGES[page["title"]] if revision[1] <= start]:
            number, stamp, text = saved[-1]
            page["revisions"] = [{"revid": number, "timestamp": stamp, "slots": {"main": {"content": text}}}]
        return json.dumps({"query": {"pages": [page]}})

    def log_message(self, *_):
        pass


@pytest.fixture
def wiki(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Wiki)
    server.requests, server.faults, server.waits, server.honours_dates = [], [], [], True
    now = int(time.time())
    clock = SimpleNamespace(sleep=server.waits.append, time=lambda: now + sum(server.waits))
    monkeypatch.setattr(revisions, "time", clock)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def sources(offline=False, **keys):
        keys = {"url": f"http://127.0.0.1:{server.server_port}/w/api.php", "days": 2} | keys
        return open_sources(EventsSettings(wikipedia=keys), country=None, cache_dir=tmp_path, offline=offline)

    server.sources = sources
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_when_held_out_then_pages_are_read_as_they_stood_at_the_cutoff(wiki):
    events, withheld = wiki.sources().known(VIEW)
    assert (texts(events), withheld) == (KNOWN, 0)
    assert events[0].published_at == datetime(2020, 5, 9, 18, tzinfo=UTC)
    assert events[0].source_url.endswith("/w/index.php?oldid=1")
    assert [request["titles"][-6:] for request in wiki.requests] == ["May 10", " May 9"]


def test_when_the_series_is_not_in_utc_then_the_cutoff_is_asked_for_as_an_instant(wiki):
    assert wiki.sources().known(view_at("2020-05-10", zone="Asia/Tokyo")) == ((), 0)
    assert {request["rvstart"] for request in wiki.requests} == {"2020-05-09T15:00:00Z"}


def test_when_a_server_ignores_the_cutoff_then_its_later_text_is_withheld(wiki):
    wiki.honours_dates = False
    assert wiki.sources().known(VIEW) == ((), 1)


def test_when_construction_has_filled_the_cache_then_held_out_still_sees_nothing_later(wiki):
    sources = wiki.sources()
    assert texts(sources.find(VIEW)) == [LATE[1:], "The port closes."]
    assert texts(sources.known(VIEW)[0]) == KNOWN


def test_when_events_are_limited_then_the_description_and_queries_pick_them(wiki):
    sources = wiki.sources(max_events=1)
    assert texts(sources.known(view_at("2020-05-10", text="Cars on roads"))[0]) == KNOWN[1:]
    assert texts(sources.find(VIEW, ["ports"])) == ["The port closes."]


def test_when_pages_are_cached_then_threads_ask_once_and_an_offline_run_never(wiki):
    with ThreadPoolExecutor(4) as pool:
        online = list(pool.map(wiki.sources().known, [VIEW] * 4))
    assert online == [wiki.sources(offline=True).known(VIEW)] * 4
    with pytest.raises(RunStopped, match="not in the cache"):
        wiki.sources(offline=True).known(view_at("2020-05-11"))
    assert len(wiki.requests) == 2


def test_when_a_cached_page_is_damaged_then_it_is_fetched_again(wiki, tmp_path):
    wiki.sources().known(VIEW)
    for page in tmp_path.glob("wikipedia/*.json"):
        page.write_text("{")
    assert texts(wiki.sources().known(VIEW)[0]) == KNOWN


@pytest.mark.parametrize(("contact", "gap"), [(None, 6), ("me@example.org", 0.5)])
def test_when_two_runs_share_a_cache_then_together_they_keep_to_the_rate_limit(wiki, contact, gap):
    wiki.sources(contact=contact).known(VIEW)
    wiki.sources(contact=contact).known(view_at("2020-06-10"))
    assert wiki.waits == [0, gap, gap, gap]
    assert ("(me@example.org)" in wiki.requests[0]["agent"]) == bool(contact)


@pytest.mark.parametrize("fault", [(503, ""), (None, ""), (200, "<html>"), (200, '{"error": {"code": "ratelimited"}}')])
def test_when_a_fault_lasts_then_the_window_is_unfinished_and_can_be_resumed(wiki, fault):
    sources, wiki.faults = wiki.sources(), [fault] * 4
    with pytest.raises(WindowUnfinished, match="2020 May 10"):
        sources.known(VIEW)
    assert texts(sources.known(VIEW)[0]) == KNOWN


def test_when_told_to_retry_later_then_no_request_comes_sooner(wiki):
    wiki.faults = [(429, "40"), (429, "3600")]
    for _ in range(2):
        with pytest.raises(WindowUnfinished, match="asked for a pause"):
            wiki.sources().known(VIEW)
    assert (wiki.waits, len(wiki.requests)) == ([0, 40], 2)


def test_when_the_service_refuses_then_the_run_stops(wiki):
    wiki.faults = [(403, "")]
    with pytest.raises(RunStopped, match=r"HTTP 403.*contact"):
        wiki.sources().known(VIEW)


def test_when_the_cutoff_is_older_than_wikipedia_then_nothing_is_asked(wiki):
    assert wiki.sources().known(view_at("1985-05-10")) == ((), 0)
    assert wiki.requests == []


def test_when_the_contact_is_no_address_then_opening_says_so(wiki):
    with pytest.raises(UserError, match=r"events\.wikipedia\.contact"):
        wiki.sources(contact="me@example.org\nsecond line")


def test_when_hours_have_no_zone_then_a_run_is_refused_until_it_is_named(wiki):
    def notes(frequency, **keys):
        return wiki.sources().notes([load_windows(sales(frequency=frequency), **keys)[0].series])

    with pytest.raises(UserError, match=r"Wikipedia.*dataset\.timezone"):
        notes("h")
    assert notes("h", timezone="Asia/Tokyo") == notes("h", timezone="UTC") == notes("D") == ()
