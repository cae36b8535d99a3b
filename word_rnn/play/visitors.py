"""Tells the user's own browser from other people on the same machine, to whom loopback is open as well."""

import os
from pathlib import Path

_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))  # only Linux has these
_ROOT = 0  # who can read the model anyway, and who runs the port forwarding of WSL and of containers


def is_another_user(client_port: int, server_port: int) -> bool:
    for table in filter(Path.exists, _SOCKET_TABLES):
        for line in table.read_text().splitlines()[1:]:
            _, local, remote, _, _, _, _, user, *_ = line.split()
            is_the_client = local.endswith(f":{client_port:04X}") and remote.endswith(f":{server_port:04X}")
            if is_the_client and int(user) not in (os.getuid(), _ROOT):
                return True
    return False
