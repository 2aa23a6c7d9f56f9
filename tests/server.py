"""A file server on loopback that misbehaves on request."""

import gzip
import hashlib
import threading
from collections import deque
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.ranges.append(self.headers["Range"])
        fault = server.faults.popleft() if server.faults else None
        body = server.files.get(self.path[1:])
        if isinstance(fault, tuple):
            self.answer(*fault)
            return
        if isinstance(fault, int) or body is None:
            self.send_error(fault if isinstance(fault, int) else 404)
            return
        body = gzip.compress(body, mtime=0) if server.packs else body
        ranged = self.headers["Range"] and fault != "no ranges"
        first = int(self.headers["Range"][len("bytes=") : -1]) if ranged else 0
        if ranged and first >= len(body):
            self.answer(416, {"Content-Range": f"bytes */{len(body)}"})
            return
        self.send_response(206 if ranged else 200)
        if ranged:
            self.send_header("Content-Range", f"bytes {first}-{len(body) - 1}/{len(body)}")
        if self.path.endswith(".gz") or server.packs:
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body) - first))
        if server.validates:
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.end_headers()
        if pause := server.pauses.get(self.path[1:]):
            with suppress(ConnectionError):
                for start in range(first, len(body), 10):
                    self.wfile.write(body[start : start + 10])
                    server.closing.wait(pause)
            return
        self.wfile.write(body[first : first + 1000] if fault in ("cut", "stall") else body[first:])
        if fault == "stall":
            self.wfile.flush()
            server.closing.wait()

    def do_CONNECT(self):
        """As a proxy, it opens no tunnel: it answers with the next fault, which is a status."""
        self.send_error(self.server.faults.popleft())

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for key, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    """Fill `files`; queue `faults`: a status, (status, headers[, body]), or a word of Handler."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.files, server.faults, server.ranges = {}, deque(), []
    server.pauses = {}  # for a file that trickles: the seconds after every ten bytes
    server.closing, server.packs, server.validates = threading.Event(), False, True
    server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.closing.set()
        server.shutdown()
        server.server_close()
