"""Fetch a table over http(s), with a time-out, retries and an optional checksum."""

import gzip
import hashlib
import io
import re
import zlib
from typing import Any

import requests
import urllib3

from heldout.core import limits
from heldout.core.errors import HeldoutError
from heldout.core.progress import progress

_RETRY = urllib3.Retry(
    total=3,
    backoff_factor=0.5,
    status_forcelist=(429, 500, 502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,
)
_TIMEOUT_SECONDS = 20  # without a byte from the server
_BY_HAND = "Run again, or download the file into data/input/."


def download(source: str) -> bytes:
    """`source` may end in #sha256=HEX."""
    url, _, fragment = source.partition("#")
    if fragment and not re.fullmatch(r"sha256=[0-9a-fA-F]{64}", fragment):
        raise HeldoutError(f"{url} may only be followed by #sha256= and 64 hexadecimal digits.")
    try:
        versions = _file_versions(url, *_get(url))
    except HeldoutError:
        raise
    except (OSError, EOFError, zlib.error, urllib3.exceptions.HTTPError, ValueError) as error:
        raise HeldoutError(f"could not download {url}: {_cause(error)}. {_BY_HAND}") from None
    if not fragment:
        return versions[0]
    by_checksum = {hashlib.sha256(content).hexdigest(): content for content in versions}
    if (wanted := fragment.removeprefix("sha256=").lower()) not in by_checksum:
        raise HeldoutError(
            f"{url} has the checksum {next(iter(by_checksum))}, not the one in `source`. If the file is meant to have "
            "changed, put the new checksum there."
        )
    return by_checksum[wanted]


def _file_versions(url: str, body: bytes, gzipped: bool) -> list[bytes]:
    """The bytes that the user's checksum may be of.

    A server says "Content-Encoding: gzip" both when it compressed a file for the transfer and when it sends a .gz
    file as it is, so both the unpacked and the packed bytes count.
    """
    if not gzipped:
        return [body]
    with gzip.open(io.BytesIO(body)) as packed:
        inner = packed.read(limits.FILE_BYTES.most + 1)
    limits.FILE_BYTES.check(len(inner), url)
    return [inner, body]


def _get(url: str) -> tuple[bytes, bool]:
    """The response's body as it was sent, and whether the server calls it gzip."""
    with requests.Session() as session:
        session.headers["Accept-Encoding"] = "gzip"
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=_RETRY))
        # The adapter retries only until a response begins. This loop also retries one that is cut short.
        retry = _RETRY
        while True:
            with session.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                try:
                    return _body(url, response), "gzip" in response.headers.get("Content-Encoding", "").lower()
                except urllib3.exceptions.HTTPError as error:
                    if not retry.total:
                        raise
                    retry = retry.increment("GET", url, error=error)
                    retry.sleep()


def _body(url: str, response: requests.Response) -> bytes:
    if response.status_code != 200:
        raise HeldoutError(f"{url} answered {response.status_code} {response.reason}. Check the address, or try later.")
    length = int(response.headers.get("Content-Length", 0))
    limits.FILE_BYTES.check(length, url)
    body = io.BytesIO()
    with progress("download", length or None, "bytes") as advance:
        for chunk in response.raw.stream(2**16, decode_content=False):
            limits.FILE_BYTES.check(body.tell() + len(chunk), url)
            advance(body.write(chunk))
    return body.getvalue()


def _cause(error: Exception) -> str:
    """A few plain words in place of the libraries' nested errors."""
    if "timed out" in str(error):
        return "the server timed out"
    causes: list[tuple[Any, str]] = [
        (requests.exceptions.SSLError, "its certificate could not be verified"),
        (urllib3.exceptions.ProtocolError, "the connection was cut before the end of the file"),
        ((gzip.BadGzipFile, EOFError, zlib.error), "the answer was damaged"),
        (requests.TooManyRedirects, "it redirects without end"),
        (requests.ConnectionError, "the server could not be reached"),
    ]
    return next((cause for kind, cause in causes if isinstance(error, kind)), "the address is not valid")
