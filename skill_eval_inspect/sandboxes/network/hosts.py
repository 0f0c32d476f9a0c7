"""The values of `--allow-host`, and which connections they allow."""

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from skill_eval_inspect.errors import InputError

_HOST = re.compile(r"(?:(?P<name>[a-z0-9_][a-z0-9_.-]{0,252})|\[(?P<ipv6>[0-9a-f:.]+)\])(?::(?P<port>[0-9]{1,5}))?")
_WEB_PORTS = (80, 443)


@dataclass(frozen=True)
class Host:
    name: str
    """A host name or an IP address."""
    port: int | None = None
    """None stands for every port."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads HOST[:PORT]. Raises ValueError for anything else."""
        if not (match := _HOST.fullmatch(text.lower())) or (match["port"] and not 0 < int(match["port"]) < 1 << 16):
            raise ValueError(f"{text[:100]!r} is not HOST or HOST:PORT.")
        name = str(ipaddress.IPv6Address(match["ipv6"])) if match["ipv6"] else match["name"].rstrip(".")
        return cls(name, int(match["port"]) if match["port"] else None)

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{name}:{self.port}" if self.port else name

    @property
    def flag_value(self) -> str:
        """What to pass to `--allow-host` to allow this. An address keeps its port, since it may serve much else."""
        return str(Host(self.name) if self.port in _WEB_PORTS and not _is_address(self.name) else self)

    def is_among(self, allowed: Sequence["Host"]) -> bool:
        return self in allowed or Host(self.name) in allowed


def read_allowed_hosts(values: Sequence[str]) -> tuple[str, ...]:
    """Checks the flag's values, and gives each one spelling and order."""
    return tuple(sorted({str(_read_flag(value)) for value in values}))


def is_public(address: str) -> bool:
    """False for loopback, private, link-local and other special addresses."""
    parsed = ipaddress.ip_address(address)
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return parsed.is_global and not (parsed.is_multicast or parsed.is_reserved)


def _read_flag(value: str) -> Host:
    try:
        return Host.parse(value)
    except ValueError as error:
        if "://" in value and _HOST.fullmatch(host := urlsplit(value).netloc.lower()):
            raise InputError(f"--allow-host takes a host, not a URL. Pass --allow-host {host}") from error
        raise InputError(f"--allow-host: {error} Give each host its own flag, with no wildcard or path.") from error


def _is_address(name: str) -> bool:
    return ":" in name or name.replace(".", "").isdigit()
