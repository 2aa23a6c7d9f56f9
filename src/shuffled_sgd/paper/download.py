"""Fetching one file: from the mirror, then from each address. Write, verify, then rename."""

import gzip
import hashlib
import math
import re
import shutil
import ssl
import time
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.client import responses
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import requests
import urllib3
from tqdm import tqdm

from shuffled_sgd.atomic import atomic
from shuffled_sgd.datasets.text_files import OPENERS
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import File, is_address
from shuffled_sgd.paper.integrity import checksum, verify

TIMEOUTS = (5.0, 30.0)  # seconds to connect, and between two bytes
PAUSES = (1.0, 2.0, 4.0)  # seconds before each retry; progress starts the list again
LONGEST_WAIT = 300  # seconds that a server may ask for with Retry-After
# In bytes a second. An address below SLOW is tried again after all others, down to TOO_SLOW.
SLOW, TOO_SLOW = 100_000, 5_000
WINDOW = 10.0  # seconds over which the speed is measured
_NEARLY_DONE = 6  # a transfer that will end within so many windows is never too slow

# Statuses after which another try may succeed. 202 says that the file is still being prepared.
_TEMPORARY = {202, 408, 429, 500, 502, 503, 504}
_WHOLE_FILE = {HTTPStatus.OK, HTTPStatus.NON_AUTHORITATIVE_INFORMATION}
_BEYOND_THE_END = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
_GZIP_START = b"\x1f\x8b"
# Values of Content-Encoding that compress, and that we cannot unpack.
_OTHER_COMPRESSIONS = {"br", "compress", "deflate", "x-compress", "zstd"}
# Python reports a proxy's answer to an https request only in the text of an error.
_PROXY_ANSWER = re.compile(r"Tunnel connection failed: (\d{3})")
_CAUSES = (
    (requests.exceptions.ProxyError, "no connection to the proxy"),
    (requests.exceptions.SSLError, "no trusted TLS connection ({})"),
    (requests.Timeout | urllib3.exceptions.TimeoutError, "timed out"),
    (requests.ConnectionError, "no connection"),
    (urllib3.exceptions.HTTPError, "the connection was cut"),
    (requests.RequestException, "{}"),
)


def fetch(file: File, destination: Path, mirror: str | None = None, offline: bool = False) -> str:
    """Leave a verified copy at `destination` and say where it came from, or raise InputError."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    places = [] if offline else list(file.places)
    if mirror:
        name = quote(file.name) if is_address(mirror) else file.name
        places.insert(0, f"{mirror.rstrip('/')}/{name}")
    tries = deque((place, SLOW) for place in places)
    failures = []
    while tries:
        place, least_speed = tries.popleft()
        try:
            if is_address(place):
                _download(place, file, destination, least_speed)
            else:
                _copy(place, file, destination)
            shutil.rmtree(_parts_folder(destination), ignore_errors=True)
            return place
        except InputError as error:
            if isinstance(error, _TooSlowError) and least_speed == SLOW:
                tries.append((place, TOO_SLOW))
            else:
                failures.append(f"  {place}: {error}")
    if offline:
        failures.append(f"  {file.places[0]}: not tried, because offline=true")
    advice = f"Download it by hand into the folder {destination.parent.resolve()}, and run again."
    raise InputError("\n".join([f"could not fetch {file.name}", *failures, advice]))


def _copy(source: str, file: File, destination: Path) -> None:
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError("no such file")
    with atomic(destination) as partial:
        shutil.copyfile(path, partial)
        verify(partial, file)


def _download(url: str, file: File, destination: Path, least_speed: float) -> None:
    """Retry while that may help. A part is kept for the next run, but a wrong file is not."""
    transfer = _Transfer(url, destination, file, least_speed)
    pauses, furthest = iter(PAUSES), transfer.size
    while True:
        try:
            transfer.attempt()
            break
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            if transfer.size > furthest:
                pauses, furthest = iter(PAUSES), transfer.size
            time.sleep(_wait_after(error, next(pauses, None)))
    try:
        with atomic(destination) as partial:
            transfer.deliver(partial)
            verify(partial, file)
    except InputError:
        transfer.discard()
        raise
    transfer.discard()


def _parts_folder(destination: Path) -> Path:
    return destination.with_name(f".{destination.name}.parts")


def _wait_after(error: Exception, pause: float | None) -> float:
    """The seconds until the next try. Raises InputError if there is to be none."""
    failure = _failure(error)
    if not failure.temporary or pause is None:
        raise InputError(failure.cause) from None
    if failure.retry_after > LONGEST_WAIT:
        raise InputError(f"{failure.cause}: it asks to wait {failure.retry_after:.0f} s") from None
    return max(pause, failure.retry_after)


class _Failure(NamedTuple):
    cause: str
    temporary: bool
    retry_after: float = 0  # seconds


def _failure(error: Exception) -> _Failure:
    if isinstance(error, requests.HTTPError) and (response := error.response) is not None:
        retry_after = 0.0
        with suppress(urllib3.exceptions.InvalidHeader):
            retry_after = urllib3.Retry().get_retry_after(response.raw) or 0
        cause = f"HTTP {response.status_code} {response.reason}"
        return _Failure(cause, response.status_code in _TEMPORARY, retry_after)
    if answer := _PROXY_ANSWER.search(str(error)):
        status = int(answer[1])
        cause = f"the proxy answered HTTP {status} {responses.get(status, '')}".strip()
        return _Failure(cause, temporary=status in _TEMPORARY)
    cause = next(text for kind, text in _CAUSES if isinstance(error, kind)).format(error)
    # For requests, a malformed address is a ValueError.
    permanent = isinstance(error, requests.exceptions.SSLError | ValueError)
    return _Failure(cause, temporary=not permanent)


class _TooSlowError(InputError):
    """The host sends, but it would take too long."""


class _SpeedLimit:
    """Ends a transfer after two slow windows of time in a row. One alone may be a pause."""

    def __init__(self, least_speed: float) -> None:
        self._least_speed = least_speed
        self._was_slow = False
        self._window_start = time.monotonic()
        self._received = 0

    def check(self, received: int, left: float) -> None:
        """Count the bytes that were just received. `left` bytes are still to come."""
        self._received += received
        seconds = time.monotonic() - self._window_start
        if seconds < WINDOW:
            return
        speed = self._received / seconds
        is_slow = speed < self._least_speed and left > speed * _NEARLY_DONE * WINDOW
        if is_slow and self._was_slow:
            raise _TooSlowError(f"it sends only {speed:,.0f} bytes a second")
        self._was_slow = is_slow
        self._window_start = time.monotonic()
        self._received = 0


class _Origin(NamedTuple):
    """What a server said of a file: enough to tell whether it still sends the same one."""

    total: str = ""  # bytes in the whole file
    etag: str = ""
    modified: str = ""
    encoding: str = ""

    @classmethod
    def of(cls, reply: requests.Response) -> "_Origin":
        headers = reply.headers
        total = headers.get("Content-Range", "").partition("/")[2]
        return cls(
            total=total or headers.get("Content-Length", ""),
            etag=headers.get("ETag", ""),
            modified=headers.get("Last-Modified", ""),
            encoding=headers.get("Content-Encoding", ""),
        )

    def agrees_with(self, other: "_Origin") -> bool:
        """Whether the two are equal in every field that both have."""
        return all(a == b for a, b in zip(self, other, strict=True) if a and b)


class _Transfer:
    """A download in progress from one address.

    Its bytes and their origin are kept on disk for the next run. Each address has its own files,
    so that trying one never costs the part that another has sent.
    """

    def __init__(self, url: str, destination: Path, file: File, least_speed: float) -> None:
        self.url, self.name, self.sha256 = url, file.name, file.sha256
        self._folder = _parts_folder(destination)
        self._partial = self._folder / hashlib.sha256(url.encode()).hexdigest()[:16]
        self._origin = self._partial.with_suffix(".origin")
        self._speed = _SpeedLimit(least_speed)

    @property
    def size(self) -> int:
        return self._partial.stat().st_size if self._partial.exists() else 0

    def discard(self) -> None:
        self._partial.unlink(missing_ok=True)
        self._origin.unlink(missing_ok=True)
        with suppress(OSError):
            self._folder.rmdir()  # unless it holds another address's part

    def attempt(self) -> None:
        """Fetch the rest. Start again if the server cannot resume, or its file has changed."""
        recorded = self._recorded()
        # Without one of these, nothing would show that two parts are of different versions.
        can_resume = recorded.etag or recorded.modified or self.sha256
        start = self.size if can_resume else 0
        with _request(self.url, start) as reply:
            status, origin = reply.status_code, _Origin.of(reply)
            if start and status in (HTTPStatus.PARTIAL_CONTENT, _BEYOND_THE_END):
                sent_range = reply.headers.get("Content-Range", "")
                if sent_range == f"bytes */{start}" and origin.agrees_with(recorded):
                    return  # an earlier run had received everything
                if not sent_range.startswith(f"bytes {start}-") or origin != recorded:
                    self.discard()
                    self.attempt()
                    return
            if status in _WHOLE_FILE or (status == HTTPStatus.PARTIAL_CONTENT and not start):
                self._start_again(origin)
            elif status != HTTPStatus.PARTIAL_CONTENT:
                raise requests.HTTPError(response=reply)
            self._append(reply, total=int(origin.total) if origin.total.isdecimal() else None)

    def _start_again(self, origin: _Origin) -> None:
        self.discard()
        self._folder.mkdir(exist_ok=True)
        self._origin.write_text("\n".join(origin), encoding="utf-8")

    def _append(self, reply: requests.Response, total: int | None) -> None:
        bar = tqdm(
            desc=self.name, total=total, initial=self.size, unit="B", unit_scale=True, delay=2
        )
        with self._partial.open("ab") as stream, bar:
            # Undecoded, since a range counts the bytes as they are sent.
            while block := reply.raw.read1(1 << 16, decode_content=False):
                bar.update(stream.write(block))
                self._speed.check(len(block), left=total - stream.tell() if total else math.inf)
        if total and self.size < total:
            raise urllib3.exceptions.ProtocolError("only a part of the range was sent")

    def deliver(self, path: Path) -> None:
        """Move the file to `path`, without any packing that the server added.

        Servers put all kinds of things into Content-Encoding, such as UTF-8 or aws-chunked. So that
        header alone refuses a file only if no checksum and no archive's test could judge it.
        """
        encodings = set(re.split(r"[,\s]+", self._recorded().encoding.lower()))
        is_archive = Path(self.name).suffix.lower() in (*OPENERS, ".zip")
        if (packed := encodings & _OTHER_COMPRESSIONS) and not (self.sha256 or is_archive):
            raise InputError(f"it was sent with Content-Encoding: {min(packed)}, unasked")
        try:
            if encodings & {"gzip", "x-gzip"} and self._server_added_gzip():
                with gzip.open(self._partial) as unpacked, path.open("wb") as stream:
                    shutil.copyfileobj(unpacked, stream)
            else:
                self._partial.replace(path)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"it was sent packed, and is cut short or damaged ({error})") from None

    def _server_added_gzip(self) -> bool:
        """Some servers also say gzip of a file that they send as it is, above all of a .gz file."""
        with self._partial.open("rb") as sent:
            if sent.read(2) != _GZIP_START:
                return False
        if self.sha256:
            return checksum(self._partial) != self.sha256
        if not self.name.lower().endswith((".gz", ".tgz")):
            return True
        with gzip.open(self._partial) as unpacked:
            return unpacked.read(2) == _GZIP_START

    def _recorded(self) -> _Origin:
        text = self._origin.read_text(encoding="utf-8") if self._origin.exists() else ""
        return _Origin(*text.split("\n"))


@contextmanager
def _request(url: str, start: int) -> Iterator[requests.Response]:
    """Ask for the file from the byte `start` on."""
    headers = {"Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    with requests.Session() as session:
        session.mount("https://", _Adapter())
        with session.get(url, headers=headers, stream=True, timeout=TIMEOUTS) as reply:
            yield reply


class _Adapter(requests.adapters.HTTPAdapter):
    """Checks a certificate's chain of trust and its host name, as Python 3.12 does.

    Python 3.13 also refuses certificates without key identifiers, which some authorities issue.
    """

    def build_connection_pool_key_attributes(self, *arguments: Any, **keywords: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **keywords)
        context = urllib3.util.create_urllib3_context()
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return host, {**pool, "ssl_context": context}
