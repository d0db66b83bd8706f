"""Paths and addresses, made fit for rows and messages."""

import os
import re

_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
# pathlib turns "rtsp://" into "rtsp:/", which is then no address but still holds its password.
_SCHEME_END = re.compile(r"[A-Za-z0-9]{2}://?")
_BARE_HOST = re.compile(r"([\w.-]+|[\w-]+\.[\w.-]+:\d+)/")  # so any "@" is the path's
# Many cameras take theirs in the path or the query instead.
_SECRET_FIELDS = re.compile(
    r"((?:pass|pas(?==)|pw|[?&]p(?==)|token|key|secret|sig|auth|credential)[\w-]{0,30}=)[^&]*",
    re.IGNORECASE,
)
_LONGEST_QUOTE = 80  # characters


def is_address(text: str) -> bool:
    return _ADDRESS.match(text) is not None


def public_name(name: str | os.PathLike[str]) -> str:
    """A file's name as it is. Anything else loses its passwords, and is cut if it is very long."""
    text = os.fsdecode(name)
    if os.path.lexists(text):
        return text
    if scheme := _SCHEME_END.search(text):
        rest = text[scheme.end() :]
        rest = rest if _BARE_HOST.match(rest) else rest.rpartition("@")[2]
        text = text[: scheme.end()] + _SECRET_FIELDS.sub(r"\1***", rest)
    if len(text) > 4 * _LONGEST_QUOTE or text.startswith("data:"):
        return f"{text[:_LONGEST_QUOTE]}..."
    return text


def unreadable(error: OSError, name: str | os.PathLike[str], advice: str = "") -> OSError:
    """`error`, which came of opening `name`, as it can be shown."""
    return OSError(error.errno, f"{error.strerror}{advice}", public_name(name))
