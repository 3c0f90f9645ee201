"""How a job's command asks the server of `warm_start` to do its work.

Every job's command loads this module, so it imports next to nothing.
"""

import os
import socket
import sys
from contextlib import suppress

ADDRESS = "CLIMWEIGH_JOB_SERVER"  #: the environment variable that names the server's socket
STREAMS = [0, 1, 2]


def run_in_server(arguments: list[str]) -> int | None:
    """The exit status of the job with these arguments, or None if no server can be reached."""
    with socket.socket(socket.AF_UNIX) as server:
        if ADDRESS not in os.environ or server.connect_ex(os.environ[ADDRESS]):
            return None
        request = ascii([arguments, os.getcwd(), dict(os.environ)])  # noqa: PTH109
        with suppress(ConnectionError):
            socket.send_fds(server, [b"\n"], STREAMS)
            server.sendall(f"{request}\n".encode())
            if status := server.recv(1):
                return status[0]
    print(f"The {arguments[0]} job was killed. Did it run out of memory?", file=sys.stderr)
    return 1
