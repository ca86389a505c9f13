"""Real HTTP servers on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: object
    stream: object
    """The connection, for a handler that wants to misbehave on it and return None."""


@dataclass
class Server:
    url: str
    requests: list = field(default_factory=list)


@contextmanager
def serving(handle):
    """`handle(request)` returns a body, or (status, body), or (status, body, headers)."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            address, body = urlsplit(self.path), json.loads(data) if data else None
            query = parse_qs(address.query)
            request = Request(self.command, address.path, query, self.headers, body, self.wfile)
            server.requests.append(request)
            with suppress(ConnectionError):
                self.reply(handle(request))

        do_POST = do_PUT = do_GET  # noqa: N815

        def reply(self, reply):
            if reply is None:
                self.close_connection = True
                return
            status, body, headers = (
                (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
            )
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(data), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    class Listener(ThreadingHTTPServer):
        request_queue_size = 64

    with Listener(("127.0.0.1", 0), Handler) as listener:
        server = Server(f"http://127.0.0.1:{listener.server_port}")
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            listener.shutdown()


def completion(text, model="served-1", usage=(100, 10)):
    reply = {"model": model, "choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
    counts = {"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {}
    return reply | counts


def prompt_of(request):
    return request.body["messages"][-1]["content"]
