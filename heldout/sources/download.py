"""Fetch a table over http(s), with a time-out, retries and an optional checksum."""

import hashlib
import io
import re

import requests
import urllib3

from heldout.base import limits
from heldout.base.errors import HeldoutError
from heldout.base.progress import progress

_RETRY = urllib3.Retry(
    total=3, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False, retry_after_max=10
)
_TIMEOUT_SECONDS = 20  # of silence
_BY_HAND = "Run again, or download the file into data/input/."


def download(source: str) -> bytes:
    """`source` may end in #sha256=HEX."""
    url, _, fragment = source.partition("#")
    if fragment and not re.fullmatch(r"sha256=[0-9a-fA-F]{64}", fragment):
        raise HeldoutError(f"{url} may only be followed by #sha256= and 64 hexadecimal digits.")
    try:
        content = _stream(url)
    except HeldoutError:
        raise
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        raise HeldoutError(f"could not download {url}: {_cause(error)}. {_BY_HAND}") from None
    digest = hashlib.sha256(content).hexdigest()
    if fragment and digest != fragment.removeprefix("sha256=").lower():
        raise HeldoutError(
            f"{url} has the checksum {digest}, not the one in `source`. If the file is meant to have changed, "
            "put the new checksum there."
        )
    return content


def _stream(url: str) -> bytes:
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=_RETRY))
        with session.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if response.status_code != 200:
                raise HeldoutError(
                    f"{url} answered {response.status_code} {response.reason}. Check the address, or try later."
                )
            length = int(response.headers.get("Content-Length", 0))
            limits.FILE_BYTES.check(length, url)
            file = io.BytesIO()
            with progress("download", length or None, "bytes") as advance:
                for chunk in response.iter_content(2**16):
                    limits.FILE_BYTES.check(file.tell() + len(chunk), url)
                    advance(file.write(chunk))
    return file.getvalue()


def _cause(error: Exception) -> str:
    if "timed out" in str(error):
        return "the server timed out"
    causes = [
        (requests.exceptions.SSLError, "its certificate could not be verified"),
        (requests.exceptions.ChunkedEncodingError, "the connection was cut before the end of the file"),
        (requests.exceptions.ContentDecodingError, "the answer was damaged"),
        (requests.TooManyRedirects, "it redirects without end"),
        (requests.ConnectionError, "the server could not be reached"),
    ]
    return next((cause for kind, cause in causes if isinstance(error, kind)), "the address is not valid")
