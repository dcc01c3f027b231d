"""The installed copy of heldout: a digest of its code, and a wheel of it for a study to carry."""

import base64
import functools
import hashlib
import io
import zipfile
from collections.abc import Iterable
from importlib import metadata

from heldout import __version__
from heldout.core.errors import HeldoutError
from heldout.project import paths


@functools.cache
def _files() -> dict[str, bytes]:
    """The library's files by their paths within it, with the line ends that they have in git."""
    files = {
        file.relative_to(paths.LIBRARY).as_posix(): file.read_bytes().replace(b"\r\n", b"\n")
        for file in paths.LIBRARY.rglob("*.*")
        if file.parent.name != "__pycache__" and not file.name.startswith(".") and file.is_file()
    }
    return dict(sorted(files.items()))


def code_digest(parts: Iterable[str] = ("",)) -> str:
    """A hash of the library's files whose paths start with one of `parts`, as they were when first asked for."""
    digest, parts = hashlib.sha256(), tuple(parts)
    for name, content in _files().items():
        if name.startswith(parts):
            digest.update(f"{name} {len(content)} ".encode() + content)
    return digest.hexdigest()[:12]


def exact_version() -> str:
    """The version with the code's digest, which tells apart two commits of one release, for pip too."""
    return f"{__version__}+g{code_digest()}"


def build_wheel() -> tuple[str, bytes]:
    """The name and bytes of a wheel of this very code, the same however it was installed."""
    try:
        about = metadata.metadata("heldout")
    except metadata.PackageNotFoundError:
        raise HeldoutError("heldout is importable but not installed. Run `pip install .` in its checkout.") from None
    version = exact_version()
    fields = ["Metadata-Version: 2.1", "Name: heldout", f"Version: {version}"]
    for key in ("Requires-Python", "Requires-Dist", "Provides-Extra"):
        fields += [f"{key}: {value}" for value in about.get_all(key, [])]
    info = f"heldout-{version}.dist-info"
    files = {f"heldout/{name}": content for name, content in _files().items()} | {
        f"{info}/METADATA": "\n".join([*fields, ""]).encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nGenerator: heldout\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": b"[console_scripts]\nheldout = heldout.commands.cli:main\n",
    }
    record = [f"{name},sha256={_recorded_hash(content)},{len(content)}" for name, content in files.items()]
    files[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,", ""]).encode()

    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # a ZipInfo has a fixed date
    return f"heldout-{version}-py3-none-any.whl", wheel.getvalue()


def _recorded_hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
