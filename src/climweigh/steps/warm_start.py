"""Start jobs with their libraries already imported, which takes longer than most jobs' work.

Snakemake's process starts one server, and each job's command asks it for a fork of itself. The fork
takes over the command's arguments, folder, environment and streams, and the two end together. So a
job is still a process of its own, which shares nothing with any other job. Where there is no
server, as on a cluster's nodes, the command does the work itself.
"""

import atexit
import fcntl
import gc
import importlib
import json
import os
import select
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NoReturn

from climweigh.steps import configure_process

ADDRESS = "CLIMWEIGH_JOB_SERVER"  #: the environment variable that names the server's socket
STREAMS = [0, 1, 2]
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@cache
def start_server() -> None:
    """Serve this process's jobs until it ends."""
    import subprocess
    import tempfile

    if sys.platform != "linux":  # macOS's libraries do not survive a fork
        return
    with suppress(OSError):
        folder = tempfile.TemporaryDirectory(prefix="climweigh-")  # which no other user can open
        atexit.register(folder.cleanup)
        address = str(Path(folder.name, "jobs"))
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            server = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
                stdin=subprocess.PIPE,  # which closes, and so ends it, if this process is killed
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                env=os.environ | ONE_THREAD,
            )
        os.environ[ADDRESS] = address
        atexit.register(server.communicate)
        atexit.register(server.terminate)


def run_in_server(arguments: Sequence[str]) -> int | None:
    """The exit status of the job with these arguments, or None if no server can be reached."""
    with socket.socket(socket.AF_UNIX) as server:
        if ADDRESS not in os.environ or server.connect_ex(os.environ[ADDRESS]):
            return None
        request = json.dumps([arguments, str(Path.cwd()), dict(os.environ)])
        with suppress(ConnectionError):
            socket.send_fds(server, [b"\n"], STREAMS)
            server.sendall(f"{request}\n".encode())
            if status := server.recv(1):
                return status[0]
    print(f"The {arguments[0]} job was killed. Did it run out of memory?", file=sys.stderr)
    return 1


def _serve(listener: socket.socket) -> None:
    """Answer each command. While none is waiting, import what jobs are likely to need."""
    from climweigh.steps.job import LATE_IMPORTS, modules_of

    ahead, forks = [module for step in LATE_IMPORTS for module in modules_of(step)], list[int]()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, suppress(KeyboardInterrupt):
        while True:
            ready = select.select([listener, sys.stdin], [], [], 0 if ahead else None)[0]
            if sys.stdin in ready:
                break
            if ready:
                forks = [fork for fork in forks if not os.waitpid(fork, os.WNOHANG)[0]]
                forks += _answer(listener)
            else:
                _import([ahead.pop(0)])
    for fork in forks:
        os.waitpid(fork, 0)


def _answer(listener: socket.socket) -> list[int]:
    """Start the job of one command. Returns the fork, or none if the command was killed."""
    from climweigh.steps.job import modules_of

    client, streams = listener.accept()[0], list[int]()
    try:
        streams = socket.recv_fds(client, 1, len(STREAMS))[1]
        with client.makefile() as text:
            arguments, folder, environment = json.loads(text.readline())
        _import(modules_of(arguments[0]))
        gc.freeze()  # or each fork's collector would copy the server's memory
        if not (fork := os.fork()):
            listener.close()
            _take_over(client, streams, folder, environment)
            _run(client, arguments)
        return [fork]
    except (ConnectionError, json.JSONDecodeError):
        return []
    finally:
        client.close()
        for stream in streams:
            os.close(stream)


def _import(modules: list[str]) -> None:
    with suppress(Exception):  # the job meets the same error, and writes it to its log
        for module in modules:
            importlib.import_module(module)


def _take_over(
    client: socket.socket, streams: list[int], folder: str, environment: dict[str, str]
) -> None:
    """Stand in for the command. If that dies, its socket closes, and SIGIO ends this process."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    fcntl.fcntl(client, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(client, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([client], [], [], 0)[0]:  # it has died already
        signal.raise_signal(signal.SIGIO)
    for own, theirs in zip(STREAMS, streams, strict=True):
        os.dup2(theirs, own)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    configure_process()


def _run(client: socket.socket, arguments: list[str]) -> NoReturn:
    """Do the job, and tell the command how it ended."""
    import traceback

    from climweigh.steps.job import run

    status = 1
    try:
        run(*arguments)
        status = 0
    except SystemExit as refusal:
        print(refusal, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        with suppress(OSError):
            client.sendall(bytes([status]))
        os._exit(status)


if __name__ == "__main__":
    configure_process()
    _serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # or Python would take every imported library apart first
