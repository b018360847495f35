"""Stand-ins for a method and for servers."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from explorer.core.records import Post, Span
from explorer.methods.base import Answer, Method, Run
from explorer.methods.manifest import Manifest
from explorer.workflows.batch import run_posts


class FakeMethod(Method):
    """Marks a whole post that holds one of its words, and raises on "boom"."""

    english_only = False

    def __init__(self, key="fake", words=(("cry", "crying"), ("die", "suicidal_thoughts"))):
        super().__init__(Manifest(key=key, name=key, family="tagger"), Path())
        self.words = words

    def needs(self, run):
        return None

    def answer(self, text):
        if "boom" in text:
            raise RuntimeError(text)
        named = tuple(symptom for word, symptom in self.words if word in text)
        spans = [Span(0, len(text), named, 0.9)] if named else []
        return Answer(
            "positive" if named else "negative", 0.9 if named else 0.1, spans, details={"names_symptoms": True}
        )

    @contextmanager
    def open(self, run):
        yield lambda texts: [self.answer(text) for text in texts]


def results_of(*posts, methods=None):
    posts = [Post(str(n), post) if isinstance(post, str) else post for n, post in enumerate(posts, 1)]
    return list(run_posts(posts, methods or [FakeMethod()], Run()))


def completion(content, finish="stop", model="mock-1", prompt_tokens=3000, **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    return 200, {"model": model, "choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 7}}


@contextmanager
def mock_server(respond):
    """`respond(path, body)` gives a status, a body and optionally headers. Yields the address and the requests."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            raw = self.rfile.read(int(self.headers.get("content-length") or 0))
            body = json.loads(raw) if raw and self.headers.get("content-type") == "application/json" else raw
            seen.append({"path": self.path, "headers": self.headers, "body": body})
            status, reply, *headers = respond(self.path, body)
            content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
            self.send_response(status)
            self.send_header("content-type", "text/html" if isinstance(reply, str) else "application/json")
            self.send_header("content-length", str(len(content)))
            for name, value in dict(*headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_PUT = do_POST

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}", seen
    finally:
        server.shutdown()
        server.server_close()
