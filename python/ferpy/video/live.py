"""How a caller says that a source is an address, a device or a pipe."""

import math
import os
import stat
from dataclasses import KW_ONLY, dataclass
from numbers import Integral

from ferpy.names import is_address, public_name

SCHEMES = ("http", "https", "rtsp", "rtsps")


@dataclass(frozen=True, repr=False)
class Live:
    """A source for `Analyzer.stream`, which opens no address unless it is given as one of these.

    `address` is an rtsp(s):// or http(s):// address, a camera's number or device, a named pipe, or
    "-" for standard input. A source that is silent for `timeout` seconds is lost, and a live one
    is then tried again for `reconnect` seconds, which may be infinite. A `finite` source yields
    every frame, and any other only its newest; by default that is found out, and pipes are finite.
    """

    address: str | os.PathLike[str] | int
    _: KW_ONLY
    timeout: float = 10
    reconnect: float = 30
    finite: bool | None = None

    def __post_init__(self) -> None:
        if not 0 < self.timeout < math.inf:
            raise ValueError(f"timeout must be a positive number of seconds, not {self.timeout}")
        if not self.reconnect >= 0:
            raise ValueError(f"reconnect must be 0 or more seconds, not {self.reconnect}")
        if self.scheme and self.scheme not in SCHEMES:
            raise ValueError(f"{self.name}: an address must begin with rtsp(s):// or http(s)://")

    @staticmethod
    def accepts(text: str) -> bool:
        """Whether `text` is an address, a device or "-", and so no file or folder."""
        if text == "-":
            return True
        try:
            return stat.S_ISCHR(os.stat(text).st_mode)
        except OSError, ValueError:
            return is_address(text)

    @property
    def is_camera_number(self) -> bool:
        return isinstance(self.address, int | Integral)

    @property
    def text(self) -> str:
        """The address, password and all."""
        return str(self.address) if self.is_camera_number else os.fsdecode(self.address)  # type: ignore[arg-type]

    @property
    def scheme(self) -> str:
        return self.text.partition(":")[0].lower() if is_address(self.text) else ""

    @property
    def name(self) -> str:
        """For rows and messages: without any password."""
        return f"camera {self.address}" if self.is_camera_number else public_name(self.text)

    def __repr__(self) -> str:
        return f"Live({self.name!r})"
