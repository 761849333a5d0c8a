"""A stand-in for an OpenAI-compatible server, on loopback.

    with Server() as server:
        ...  # llm=vllm llm.model=stub llm.base_url={server.url}
        server.bodies  # the raw requests, in order of arrival

It answers any request validly and deterministically, from the schema in the request. As a script it prints its address
and serves until it is ended: `python tests/llm/server.py --latency 0.5`.
"""

import argparse
import contextlib
import hashlib
import json
import random
import re
import socket
import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TRANSPORT_FAULTS = ("429", "500", "503", "timeout", "drop", "torn", "html")
REPLY_FAULTS = ("truncated", "refused", "filtered", "empty", "wrong_length", "prose")
WRAPPINGS = ("fenced", "thinking", "lone_think")
FATAL_FAULTS = ("bad_key", "unknown_model", "quota")


@dataclass
class Raw:
    """A scripted HTTP response. A `body` that is not text is sent as JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def prompt_of(request):
    return "\n\n".join(message["content"] for message in request["messages"])


def schema_of(request):
    """From `response_format`, or else from the prompt. None where the request asks for plain text."""
    if "json_schema" in request.get("response_format", {}):
        return request["response_format"]["json_schema"]["schema"]
    found = re.findall(r"JSON Schema:\n(\{.*\})", prompt_of(request))
    return json.loads(found[-1]) if found else None


def valid_reply(request):
    """A forecast repeats the history's last row; a whole number is its maximum; a text depends on the request."""
    mark = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:8]
    text = f"The level stays flat ({mark.translate(str.maketrans('0123456789', 'ghijklmnop'))})."
    schema = schema_of(request)
    if schema is None:
        return text
    reply = _instance(schema, text)
    last = re.search(r'<data name="history">.*?([^\n]*)\n</data>', prompt_of(request), re.S)
    if last and isinstance(reply.get("forecast"), list):
        with contextlib.suppress(ValueError):
            reply["forecast"] = [[float(value) for value in last[1].split(",")[1:]]] * len(reply["forecast"])
    return reply


def _instance(schema, text):
    if "enum" in schema or "const" in schema:
        return schema["enum"][0] if "enum" in schema else schema["const"]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _instance(choices[0], text)
    kind = schema.get("type")
    if kind == "object":
        return {name: _instance(child, text) for name, child in schema.get("properties", {}).items()}
    if kind == "array":
        length = min(max(schema.get("minItems", 0), 1), schema.get("maxItems", 1 << 30))
        return [_instance(item, text) for item in schema.get("prefixItems") or [schema.get("items", {})] * length]
    if kind in ("integer", "number"):
        return schema.get("maximum", schema.get("minimum", 1))
    return {"string": text[: schema.get("maxLength")], "boolean": True}.get(kind)


def completion(request, content, finish_reason="stop", **message):
    """A chat completion, at four characters a token."""
    usage = {"prompt_tokens": len(prompt_of(request)) // 4 + 1, "completion_tokens": len(content or "") // 4 + 1}
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content} | message,
    }
    return {
        "id": "chatcmpl-stub",
        "object": "chat.completion",
        "created": 0,
        "model": f"{request['model']}-001",
        "choices": [choice],
        "usage": usage | {"total_tokens": sum(usage.values())},
    }


class Server:
    """What a request gets, in order of precedence:

    - the next item of `script`, while there is one;
    - for a share `failure_rate` of requests, one of `faults`. The draw depends on the body and on how often it came;
    - `respond(request)`, unless that is None;
    - a valid reply.

    An item or response is a fault's name, any other text (the content), a dict (the content, as JSON), a `Raw`, or
    None (a valid reply). With `key`, any other token gets a 401 that echoes it. "timeout" stalls `stall` seconds.
    """

    def __init__(
        self,
        respond=None,
        *,
        script=(),
        latency=0.0,
        failure_rate=0.0,
        faults=TRANSPORT_FAULTS + REPLY_FAULTS,
        key=None,
        stall=2.0,
        port=0,
    ):
        self.respond, self.script, self.latency = respond, list(script), latency
        self.failure_rate, self.faults, self.key, self.stall = failure_rate, faults, key, stall
        self.bodies, self.headers, self.times = [], [], []
        self.served = Counter()  # by fault; "ok" counts the rest
        self.tokens = Counter()  # as billed: "prompt_tokens" and "completion_tokens"
        self.most_at_once = self._at_once = 0
        self._seen = Counter()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Http(("127.0.0.1", port), _Handler)
        self._http.stub = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def requests(self):
        return [json.loads(body) for body in self.bodies]

    @property
    def prompts(self):
        return [prompt_of(request) for request in self.requests]

    def _answer(self, body, headers):
        request = json.loads(body)
        with self._lock:
            self.bodies.append(body)
            self.headers.append(headers)
            self.times.append(time.monotonic())
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            self._seen[body] += 1
            draw = random.Random(body + bytes(self._seen[body])) if self.failure_rate else None
            scripted = [self.script.pop(0)] if self.script else []
        try:
            self._closing.wait(self.latency)
            token = headers.get("authorization", "").removeprefix("Bearer ")
            if self.key is not None and token != self.key:
                action = "bad_key"
            elif scripted:
                action = scripted[0]
            elif draw and draw.random() < self.failure_rate:
                action = draw.choice(self.faults)
            else:
                action = self.respond(request) if self.respond else None
            response = self._act(action, request, token)
        finally:
            with self._lock:
                self._at_once -= 1
        with self._lock:
            self.served[action if action in TRANSPORT_FAULTS + REPLY_FAULTS + FATAL_FAULTS else "ok"] += 1
            if isinstance(response, Raw) and isinstance(response.body, dict):
                self.tokens.update(response.body.get("usage") or {})
        return response

    def _act(self, action, request, token):
        if isinstance(action, Raw) or action in ("timeout", "drop", "torn"):
            return action
        errors = {
            "429": (429, "Rate limit reached.", "rate_limit_exceeded"),
            "500": (500, "The server had an error.", "server_error"),
            "503": (503, "Overloaded.", "overloaded"),
            "bad_key": (401, f"Incorrect API key provided: {token}", "invalid_api_key"),
            "unknown_model": (404, f"The model {request['model']} does not exist.", "model_not_found"),
            "quota": (429, "You exceeded your current quota.", "insufficient_quota"),
        }
        if isinstance(action, str) and action in errors:
            status, message, code = errors[action]
            headers = {"Retry-After": "0"} if action == "429" else {}
            return Raw(status, {"error": {"message": message, "code": code}}, headers)
        if action == "html":
            return Raw(200, "<html>A proxy's page</html>")
        named = action in REPLY_FAULTS + WRAPPINGS
        reply = valid_reply(request) if action is None or named else action
        if action == "wrong_length":
            reply = reply | {"forecast": reply["forecast"][:-1]} if "forecast" in reply else {}
        text = reply if isinstance(reply, str) else json.dumps(reply)
        if action == "truncated":
            return Raw(200, completion(request, text[: len(text) // 2], "length"))
        if action == "refused":
            return Raw(200, completion(request, None, refusal="I can't help with that."))
        if action == "filtered":
            return Raw(200, completion(request, None) | {"choices": [{"finish_reason": "content_filter"}]})
        if named:
            text = {
                "empty": None,
                "prose": "I think that it will rise.",
                "fenced": f"Here it is:\n```json\n{text}\n```",
                "thinking": f'<think>Perhaps {{"forecast": [[0]]}}?</think>\n{text}',
                "lone_think": f'Perhaps {{"forecast": [[0]]}}?</think>\n{text}',
            }.get(action, text)
        return Raw(200, completion(request, text))


class _Http(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client that timed out or was killed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        stub, length = self.server.stub, int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length or stub._closing.is_set():
            response = "drop"
        elif self.path != "/v1/chat/completions":
            response = Raw(404, {"detail": "Not Found"})
        else:
            response = stub._answer(body, {name.lower(): value for name, value in self.headers.items()})
        if response == "timeout":
            stub._closing.wait(stub.stall)
        if response == "torn":
            self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"choices": [')
        if not isinstance(response, Raw):
            self.close_connection = True
            with contextlib.suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
            return
        content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content)} | response.headers
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {response.status} Stub\r\n{head}\r\n".encode() + content)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve stand-in chat completions on loopback.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--latency", type=float, default=0.0)
    parser.add_argument("--failure-rate", type=float, default=0.0)
    with Server(**vars(parser.parse_args())) as server, contextlib.suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        threading.Event().wait()
