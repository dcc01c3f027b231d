"""A study's files as they are at one commit, or in the workspace."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heldout.core.files import read_if_there
from heldout.core.yaml_text import parse_yaml
from heldout.project.programs import git


@dataclass(frozen=True)
class Snapshot:
    """Without a commit, it is the workspace. A commit has only the files that git tracks."""

    commit: str | None = None

    def read(self, path: Path) -> bytes:
        """The file's content, which is empty if the file is not there."""
        if self.commit is None:
            return read_if_there(path)
        return git("cat-file", "blob", f"{self.commit}:./{path.as_posix()}", may_fail=True)

    def read_yaml(self, path: Path) -> Any:
        """The file's values, or an empty dict if the file is not there."""
        return parse_yaml(self.read(path), path.name) or {}

    def files_in(self, folder: Path) -> list[Path]:
        """The files in a folder and its subfolders, without those that .dvcignore hides from DVC."""
        if self.commit is None:
            files = [path for path in folder.rglob("*") if path.is_file()]
        else:
            listed = git("ls-tree", "-r", "-z", "--name-only", self.commit, "--", f"{folder}/", may_fail=True)
            files = [Path(os.fsdecode(name)) for name in listed.split(b"\0") if name]
        return sorted((file for file in files if not _is_hidden(file)), key=Path.as_posix)


def _is_hidden(file: Path) -> bool:
    return bool({"__pycache__", ".git", ".DS_Store"} & set(file.parts)) or file.suffix == ".partial"


WORKSPACE = Snapshot()
