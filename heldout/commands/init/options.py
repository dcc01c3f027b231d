"""Between the options of `heldout init` and the keys of a dataset in params.yaml."""

import contextlib
import re
import shlex
from collections.abc import Iterator
from typing import Any

from heldout.core.errors import HeldoutError
from heldout.core.yaml_text import parse_yaml
from heldout.data.leaks.question import LeakageQuestion

OPTIONS = ("label", "positive", "drop", "group")  # the keys that have an option of their own


def dataset_keys(options: dict[str, Any], assignments: list[str]) -> dict[str, Any]:
    """The dataset's keys from the command line: the named options, then each --set KEY=VALUE."""
    keys = {key: value for key, value in options.items() if value is not None}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or key == "source":
            raise HeldoutError(f"--set takes a dataset key and its value, such as header=true, not {assignment!r}.")
        keys[key] = value if key in ("separator", "external") else _typed_value(value)
    return keys


@contextlib.contextmanager
def as_options(where: str) -> Iterator[None]:
    """Reword an error that speaks of the dataset `where` in params.yaml, since there is no such file yet."""
    try:
        yield
    except LeakageQuestion as question:
        # Its last line says where to paste the answer.
        asked = str(question).replace(f"{where}.independent", "this table").rpartition("\n")[0]
        answers = re.sub(r"(set )?`(\w+): (.*?)`", _as_option, asked)
        raise HeldoutError(f"{answers}\nRun the same command again with one of these options.") from None
    except HeldoutError as error:
        message = re.sub(rf"{where}\.({'|'.join(OPTIONS)})\b", r"--\1", str(error)).replace(f"{where}.", "--set ")
        hint = " With init, give such a key as --set KEY=VALUE." if "`" in message and "--set" not in message else ""
        raise HeldoutError(message + hint) from None


def _as_option(line: re.Match[str]) -> str:
    """`independent: true` becomes --set independent=true."""
    verb, key, value = line.groups()
    option = "--set " + shlex.quote(f"{key}={value}")
    return f"add `{option}`" if verb else f"`{option}`"


def _typed_value(text: str) -> Any:
    """YAML, except that a shell has often taken the quotes off: `[*, ?]` is a list of two marks."""
    if re.fullmatch(r"\[[^\'\"]+\]", text):
        return [_typed_value(item.strip()) for item in text[1:-1].split(",")]
    try:
        value = parse_yaml(text)
    except HeldoutError:
        return text
    return text if isinstance(value, dict) or (isinstance(value, list) and not text.startswith("[")) else value
