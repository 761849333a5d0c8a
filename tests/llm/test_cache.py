"""The three stores that answer a call without a model: the cache, a run's own log, and the log of a run replayed."""

import itertools
import json
import shutil
from pathlib import Path

import pytest

from tests.llm.parts import logged, model, open_session, say, start_job, until, window
from tests.llm.server import Server
from tfrbench.errors import UserError
from tfrbench.llm.cache import ReplyCache
from tfrbench.llm.concurrency import Stop
from tfrbench.llm.forecaster import llm_forecaster
from tfrbench.llm.replies import InvalidReply
from tfrbench.llm.roles import Trace
from tfrbench.llm.settings import LLMSettings
from tfrbench.protocol import RunStopped, evaluate_forecaster


@pytest.fixture
def counting(server):
    """A server that never gives the same reply twice."""
    numbers = itertools.count(1)
    server.respond = lambda request: f"Reply {next(numbers)}"
    return server


def test_when_a_second_run_asks_the_same_then_it_makes_no_call_and_pays_nothing(tmp_path, counting):
    for run in ("first", "second"):
        with open_session(tmp_path, model(counting, price_in=1, price_out=1), run=run) as session:
            assert say(session) == "Reply 1"
    usage = session.usage()
    assert (usage["llm_calls"], usage["llm_cached_calls"], usage["llm_tokens_in"], usage["llm_cost_usd"]) == (
        0,
        1,
        0,
        0,
    )


@pytest.mark.parametrize(
    ("keys", "session_options", "options"),
    [
        ({"model": "other"}, {}, {}),
        ({"max_tokens": 9}, {}, {}),
        ({"temperature": 0.2}, {}, {}),
        ({"extra_body": {"top_p": 0.5}}, {}, {}),
        ({}, {"seed": 1}, {}),
        ({}, {"mode": "none"}, {}),
        ({}, {}, {"text": "Hello!"}),
        ({}, {}, {"round": 1}),
        ({}, {}, {"candidate": 1}),
        ({}, {}, {"repeat": 1}),
    ],
)
def test_when_anything_about_a_call_differs_then_it_is_asked_anew(tmp_path, counting, keys, session_options, options):
    with open_session(tmp_path, model(counting, send_seed=False)) as session:
        say(session, sample=True)
    with open_session(tmp_path, model(counting, send_seed=False, **keys), run="second", **session_options) as session:
        assert say(session, sample=True, **options) == "Reply 2"


def test_when_the_endpoint_differs_then_it_is_asked_anew(tmp_path, server):
    with Server() as other:
        for run, one in (("first", server), ("second", other)):
            with open_session(tmp_path, model(one), run=run) as session:
                say(session)
    assert len(server.bodies) == len(other.bodies) == 1


def test_when_the_mode_is_only_then_a_hit_needs_no_server_or_key_and_a_miss_stops(tmp_path, monkeypatch):
    monkeypatch.setenv("STUB_KEY", "a-key-for-now")
    with Server(script=["Up"]) as server, open_session(tmp_path, model(server, api_key_env="STUB_KEY")) as session:
        say(session)
    monkeypatch.delenv("STUB_KEY")
    with open_session(tmp_path, model(server, api_key_env="STUB_KEY"), run="second", mode="only") as session:
        session.check(["forecaster"])
        assert say(session) == "Up"
        with pytest.raises(RunStopped, match=r"cache\.mode=only"):
            say(session, "Something new")


def test_when_an_entry_was_written_in_format_1_then_it_still_answers(tmp_path):
    shutil.copytree(Path(__file__).with_name("cache_format_1"), tmp_path / "cache")
    settings = LLMSettings(model="stub", base_url="http://localhost:8000/v1")
    with open_session(tmp_path, settings, mode="only") as session:
        assert say(session, "What comes next?", Trace).reasoning == "A rise of 5 € a day."


def test_when_an_entry_is_damaged_then_it_is_a_miss_with_a_warning(tmp_path, counting, caplog):
    with open_session(tmp_path, model(counting)) as session:
        say(session)
    (entry,) = (path for path in (tmp_path / "cache").rglob("*") if path.is_file())
    entry.write_text('{"text": 3}')
    with open_session(tmp_path, model(counting), run="second") as session:
        assert say(session) == "Reply 2"
    assert "is damaged" in caplog.text


def test_when_the_cache_cannot_be_written_then_the_run_stops_and_no_window_fails(tmp_path, server):
    (tmp_path / "cache").write_text("a file in the folder's place")
    case = window()
    with open_session(tmp_path, model(server)) as session:
        with pytest.raises(UserError, match=r"cache\.dir"):
            session.check(["forecaster"])
        with pytest.raises(RunStopped, match="A file can't be used"):
            evaluate_forecaster(case.view(), case.evaluator(), llm_forecaster(session))


def test_when_parallel_jobs_ask_the_same_then_each_is_paid_once_and_all_get_one_reply(tmp_path):
    numbers, texts = itertools.count(), [f"Question {n}" for n in range(40)]

    def respond(request):  # no reply until both jobs are under way, each with a question of its own
        until(lambda: {"a", "b"} <= set(server.prompts))
        return f"Reply {next(numbers)}"

    with Server(respond, latency=0.01) as server:
        jobs = [start_job(tmp_path, server, run, [run, *texts]) for run in "ab"]
        first, second = (json.loads(job.communicate(timeout=120)[0]) for job in jobs)
    assert first[1:] == second[1:]
    assert sorted(server.prompts) == sorted(["a", "b", *texts])
    assert {path.suffix for path in (tmp_path / "cache").rglob("*") if path.is_file()} == {".json"}


def test_when_another_job_never_lets_go_of_an_entry_then_the_wait_ends(tmp_path, waits):
    cache = ReplyCache(tmp_path)
    with cache.filling("abc", 60, Stop()):
        assert not waits
        with cache.filling("abc", 0.2, Stop()):
            assert waits


def ask_in_window(folder, server, attempt=0, **options):
    with open_session(folder, model(server), **options) as session, session.window("w", attempt=attempt):
        return say(session)


def test_when_a_run_is_resumed_without_a_cache_then_no_logged_call_is_repeated(tmp_path, counting):
    assert [ask_in_window(tmp_path, counting, mode="none") for _ in range(2)] == ["Reply 1"] * 2
    assert len(logged(tmp_path)) == 1
    assert not (tmp_path / "cache").exists()


def test_when_a_crash_tore_the_last_line_then_only_that_call_is_repeated(tmp_path, counting):
    with open_session(tmp_path, model(counting), mode="none") as session:
        say(session, "First"), say(session, "Second")
    path = tmp_path / "run" / "calls.jsonl"
    path.write_bytes(path.read_bytes()[:-20])
    with open_session(tmp_path, model(counting), mode="none") as session:
        assert [say(session, "First"), say(session, "Second")] == ["Reply 1", "Reply 3"]
    assert len(logged(tmp_path)) == 2


def test_when_a_logged_line_is_damaged_then_it_is_named(tmp_path, server):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "calls.jsonl").write_text("{}\n")
    with pytest.raises(UserError, match="Line 1 of"):
        open_session(tmp_path, model(server))


def test_when_a_failed_window_gets_another_attempt_then_the_model_is_really_asked(tmp_path, server):
    server.script = ["empty"] * 3 + ["At last"]
    for _ in range(2):
        with pytest.raises(InvalidReply):
            ask_in_window(tmp_path, server)
    assert len(server.bodies) == 3
    assert ask_in_window(tmp_path, server, attempt=1) == "At last"
    assert server.requests[3]["seed"] != server.requests[0]["seed"]
    assert [call["window_attempt"] for call in logged(tmp_path)] == [0, 0, 0, 1]


def test_when_a_window_had_several_attempts_then_resume_and_rerun_use_the_last(tmp_path, counting):
    assert [ask_in_window(tmp_path, counting, n, mode="none") for n in (0, 1, 0)] == ["Reply 1", "Reply 2", "Reply 2"]
    for earlier, run in (("run", "rerun"), ("rerun", "third")):
        replay = tmp_path / earlier / "calls.jsonl"
        assert ask_in_window(tmp_path, counting, run=run, mode="none", replay_path=replay) == "Reply 2"
    assert len(counting.bodies) == 2


def test_when_a_rerun_asks_something_new_then_it_stops_and_makes_no_call(tmp_path, server):
    ask_in_window(tmp_path, server)
    session = open_session(tmp_path, model(server), run="rerun", replay_path=tmp_path / "run" / "calls.jsonl")
    with session, pytest.raises(RunStopped, match="The first run did not make"):
        say(session, "Something new")
    assert len(server.bodies) == 1
