import bz2
import gzip
import hashlib
import random
import shutil
import ssl
import subprocess
import time
from email.utils import formatdate
from unittest.mock import Mock

import pytest
from server import serving

from shuffled_sgd.paper import download
from shuffled_sgd.paper.catalogue import File, files, load_catalogue, overridden
from shuffled_sgd.paper.download import fetch

BODY = random.Random(0).randbytes(7500)
DIGEST = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))
    with serving() as server:
        server.files["data"] = BODY
        yield server


@pytest.fixture
def target(tmp_path):
    return tmp_path / "raw" / "data"


def left_in(target):
    return sorted(path.name for path in target.parent.iterdir())


@pytest.mark.parametrize(
    ("faults", "ranges"),
    [
        ([], [None]),
        (["cut"], [None, "bytes=1000-"]),
        (["cut"] * 6, [None, *(f"bytes={k}000-" for k in range(1, 7))]),
        (["cut", "no ranges"], [None, "bytes=1000-"]),
        ([503, 429, "cut", 503], [None, None, None, "bytes=1000-", "bytes=1000-"]),
    ],
)
def test_it_retries_and_resumes(server, target, faults, ranges):
    server.faults += faults
    fetch(File((f"{server.url}/data",), DIGEST), target)
    assert target.read_bytes() == BODY
    assert server.ranges == ranges
    assert left_in(target) == ["data"]


def test_a_stalled_server_times_out(server, target, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUTS", (5, 0.3))
    server.faults.append("stall")
    fetch(File((f"{server.url}/data",)), target)
    assert target.read_bytes() == BODY


@pytest.mark.parametrize("now", [BODY, BODY[::-1], BODY[:500]], ids=["same", "changed", "shorter"])
def test_the_next_run_resumes_only_the_same_file(server, target, now):
    server.faults += ["cut", 404]
    with pytest.raises(ValueError, match="404"):
        fetch(File((f"{server.url}/data",)), target)
    assert not target.exists()
    server.files["data"], server.ranges[:] = now, []
    fetch(File((f"{server.url}/data",)), target)
    assert target.read_bytes() == now
    assert server.ranges == (["bytes=1000-"] if now == BODY else ["bytes=1000-", None])


@pytest.mark.parametrize(
    ("name", "body", "digest", "cause"),
    [
        ("absent", None, None, "HTTP 404"),
        ("page", b"\n<!DOCTYPE html><p>Moved", None, "HTML page"),
        ("empty", b"", None, "empty"),
        ("data", BODY, "0" * 64, "wrong checksum"),
        ("cut.bz2", bz2.compress(BODY)[:-20], None, "cut short"),
        ("cut.zip", b"PK\3\4" + BODY, None, "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_advice(server, target, name, body, digest, cause):
    server.files[name] = body
    with pytest.raises(ValueError, match=cause) as error:
        fetch(File((f"{server.url}/{name}",), digest), target)
    for part in (f"{server.url}/{name}", str(target.parent)):
        assert part in str(error.value)
    assert left_in(target) == []
    assert len(server.ranges) == 1


def test_two_versions_are_never_spliced(server, target):
    server.validates = False
    server.faults += ["cut", 404]
    with pytest.raises(ValueError, match="404"):
        fetch(File((f"{server.url}/data",)), target)
    server.files["data"] = BODY[::-1]
    fetch(File((f"{server.url}/data",)), target)
    assert target.read_bytes() == BODY[::-1]


def test_a_pinned_checksum_allows_resuming_from_any_server(server, target):
    server.validates = False
    server.faults.append("cut")
    fetch(File((f"{server.url}/data",), DIGEST), target)
    assert server.ranges == [None, "bytes=1000-"]


def test_an_answer_that_the_file_is_being_prepared_is_not_the_file(server, target):
    server.faults += [(202, {}, b"Please wait")] * 5
    with pytest.raises(ValueError, match="HTTP 202"):
        fetch(File((f"{server.url}/data",)), target)
    fetch(File((f"{server.url}/data",)), target)
    assert target.read_bytes() == BODY


def test_it_gives_up_and_takes_the_next_address(server, target):
    server.faults += [503] * 4
    assert fetch(File((f"{server.url}/down", f"{server.url}/data")), target).endswith("/data")
    assert len(server.ranges) == 5


def test_a_host_that_trickles_is_left_for_the_next_and_at_last_given_up(
    server, target, monkeypatch
):
    monkeypatch.setattr(download, "WINDOW", 0.05)
    server.files["slow"], server.pauses["slow"] = BODY, 0.01
    assert fetch(File((f"{server.url}/slow", f"{server.url}/data")), target).endswith("/data")
    assert (target.read_bytes(), len(server.ranges)) == (BODY, 2)
    with pytest.raises(ValueError, match=r"slow: it sends only [\d,]+ bytes a second"):
        fetch(File((f"{server.url}/slow",)), target)


def test_a_slow_host_is_used_if_no_other_answers(server, target, monkeypatch):
    monkeypatch.setattr(download, "WINDOW", 0.005)
    monkeypatch.setattr(download, "TOO_SLOW", 0)
    server.pauses["data"] = 0.001
    fetch(File((f"{server.url}/data", f"{server.url}/absent"), DIGEST), target)
    assert target.read_bytes() == BODY
    assert [bool(asked) for asked in server.ranges] == [False, False, True]


def test_a_gzip_file_is_not_unpacked_on_the_way(server, target):
    server.files["data.gz"] = gzip.compress(BODY)
    fetch(File((f"{server.url}/data.gz",)), target)
    assert target.read_bytes() == server.files["data.gz"]


@pytest.mark.parametrize(
    ("name", "body"), [("data", BODY), ("data.gz", gzip.compress(BODY))], ids=["plain", "gz"]
)
def test_what_the_server_packed_is_unpacked(server, target, name, body):
    server.files[name], server.packs = body, True
    server.faults.append("cut")
    fetch(File((f"{server.url}/{name}",)), target.with_name(name))
    assert target.with_name(name).read_bytes() == body
    assert (server.ranges, left_in(target)) == ([None, "bytes=1000-"], [name])


@pytest.mark.parametrize("digest", [DIGEST, None], ids=["pinned", "unpinned"])
@pytest.mark.parametrize(
    ("encoding", "sent"),
    [
        ("aws-chunked", BODY),
        ("UTF-8", BODY),
        ("gzip", BODY),
        ("aws-chunked, GZIP", gzip.compress(BODY)),
        ("gzip,aws-chunked", gzip.compress(BODY)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_right_file_is_kept_whatever_its_content_encoding(server, target, encoding, sent, digest):
    server.faults.append((200, {"Content-Encoding": encoding}, sent))
    fetch(File((f"{server.url}/data",), digest), target)
    assert target.read_bytes() == BODY


def test_the_checksum_and_the_archives_test_judge_a_file_that_is_said_to_be_packed(server, target):
    def fetched(name, encoding, sent, digest=None):
        server.faults.append((200, {"Content-Encoding": encoding}, sent))
        fetch(File((f"{server.url}/{name}",), digest), target)
        return target.read_bytes()

    packed, archive = gzip.compress(BODY), bz2.compress(BODY)
    assert fetched("data", "gzip", packed, hashlib.sha256(packed).hexdigest()) == packed
    assert fetched("data", "br", BODY, DIGEST) == BODY
    assert fetched("data.bz2", "compress", archive) == archive
    with pytest.raises(ValueError, match="wrong checksum"):
        fetched("data", "aws-chunked", b"1d4c\r\n" + BODY, DIGEST)
    with pytest.raises(ValueError, match="cut short or damaged"):
        fetched("data.bz2", "br", BODY)
    with pytest.raises(ValueError, match="Content-Encoding: br"):
        fetched("data", "br", BODY)


def test_trying_a_slow_address_keeps_the_part_from_a_fast_one(server, target, monkeypatch):
    monkeypatch.setattr(download, "WINDOW", 0.05)
    server.files["slow"], server.pauses["slow"] = BODY, 0.01
    file = File((f"{server.url}/slow", f"{server.url}/data"))
    server.faults += [None, "cut", "cut", 404]
    with pytest.raises(ValueError, match=r"(?s)data: HTTP 404.*slow: it sends only"):
        fetch(file, target)
    fetch(file, target)
    assert server.ranges[-1] == "bytes=2000-"
    assert (target.read_bytes(), left_in(target)) == (BODY, ["data"])


@pytest.mark.parametrize(
    ("scheme", "answers", "cause"),
    [
        ("http", [407], "HTTP 407 Proxy Authentication Required"),
        ("https", [407], "the proxy answered HTTP 407 Proxy Authentication Required"),
        ("https", [502, 403], "the proxy answered HTTP 403 Forbidden"),
    ],
)
def test_a_proxys_refusal_is_named(server, target, monkeypatch, scheme, answers, cause):
    monkeypatch.setenv(f"{scheme}_proxy", server.url.replace("//", "//user:secret@"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.faults += [*answers, 500]
    with pytest.raises(ValueError, match=cause) as error:
        fetch(File((server.url.replace("http", scheme) + "/data",)), target)
    assert list(server.faults) == [500]
    assert "secret" not in str(error.value)


def test_a_transfer_that_had_ended_is_not_repeated(server, target, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(download, "atomic", Mock(side_effect=KeyboardInterrupt))
        fetch(File((f"{server.url}/data",)), target)
    fetch(File((f"{server.url}/data",)), target)
    assert (target.read_bytes(), server.ranges) == (BODY, [None, f"bytes={len(BODY)}-"])


def test_it_waits_as_long_as_the_server_asks(server, target, monkeypatch):
    monkeypatch.setattr(download, "time", clock := Mock(monotonic=time.monotonic))
    date = formatdate(time.time() + 200, usegmt=True)
    server.faults += [(429, {"Retry-After": value}) for value in ("7", date, "soon")]
    fetch(File((f"{server.url}/data",)), target)
    waits = [call.args[0] for call in clock.sleep.call_args_list]
    assert waits == [7, pytest.approx(170, abs=30), 0]
    server.faults.append((503, {"Retry-After": "3600"}))
    with pytest.raises(ValueError, match="asks to wait 3600 s"):
        fetch(File((f"{server.url}/data",)), target)


def test_the_mirror_comes_first_and_offline_stops_there(server, target, tmp_path):
    file = File((f"{server.url}/data",), DIGEST)
    (tmp_path / "data").write_bytes(BODY)
    fetch(file, target, str(tmp_path))
    (tmp_path / "data").write_bytes(b"another")
    with pytest.raises(ValueError, match=r"(?s)wrong checksum.*offline"):
        fetch(file, target, str(tmp_path), offline=True)
    assert server.ranges == []
    assert fetch(file, target, str(tmp_path)) == file.places[0]
    server.files["mirror/data"] = BODY
    assert "/mirror/" in fetch(file, target, f"{server.url}/mirror/", offline=True)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_certificate_needs_trust_and_the_name_but_no_key_identifiers(
    tmp_path, target, monkeypatch
):
    def openssl(command):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)

    new = "req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    openssl(f"{new} -x509 -subj /CN=authority -keyout root.key -out root")
    openssl(f"{new} -subj /CN=host -keyout key -out request")

    def fetch_from(address):
        bare = "subjectKeyIdentifier=none\nauthorityKeyIdentifier=none"  # Python 3.13 refuses it
        (tmp_path / "extensions").write_text(f"subjectAltName=IP:{address}\n{bare}")
        openssl("x509 -req -in request -CA root -CAkey root.key -extfile extensions -out leaf")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(tmp_path / "leaf", tmp_path / "key")
        with serving(tls) as server:
            server.files["data"] = BODY
            fetch(File((f"{server.url}/data",)), target)

    with pytest.raises(ValueError, match=r"no trusted TLS.*issuer"):
        fetch_from("127.0.0.1")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "root"))
    with pytest.raises(ValueError, match=r"no trusted TLS.*mismatch"):
        fetch_from("127.0.0.2")
    fetch_from("127.0.0.1")
    assert target.read_bytes() == BODY


def test_the_catalogue_and_its_overrides():
    paper = load_catalogue()["paper"]
    assert len(paper) == 15
    assert all(file.places[0].startswith("https://") for e in paper.values() for file in files(e))
    assert (
        overridden(paper["leu"], {"file": "elsewhere/leu.bz2"})["sha256"] == paper["leu"]["sha256"]
    )
    assert "sha256" not in overridden(paper["leu"], {"file": "leu.xz"})
    assert "sha256" not in overridden(paper["leu"], {"sha256": None})
