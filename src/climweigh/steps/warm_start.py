"""Start jobs with their libraries already imported, which takes longer than most jobs' work.

Snakemake's process starts one server, and each job's command asks it for a fork of itself. The fork
takes over the command's arguments, folder, environment and streams, and the two end together. So a
job is still a process of its own, which shares nothing with any other job. Where there is no
server, as on a cluster's nodes, the command does the work itself.
"""

import ast
import atexit
import fcntl
import gc
import importlib
import os
import select
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NoReturn

from climweigh.steps import configure_process
from climweigh.steps.client import ADDRESS, STREAMS

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@cache
def start_server() -> None:
    """Serve this process's jobs until it ends."""
    if sys.platform != "linux":  # macOS's libraries do not survive a fork
        return
    with suppress(OSError):
        folder = tempfile.TemporaryDirectory(prefix="climweigh-")  # which no other user can open
        atexit.register(folder.cleanup)
        address = str(Path(folder.name, "jobs"))
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            server, held = _new_server(listener)
        os.environ[ADDRESS] = address
        atexit.register(_stop, server, held)


def _stop(server: int, held: int) -> None:
    """The signal cuts an import short. An import may swallow it, so the lifeline is closed too."""
    with suppress(ProcessLookupError, ChildProcessError):  # it may be gone already
        os.kill(server, signal.SIGTERM)
        os.close(held)
        os.waitpid(server, 0)


def _new_server(listener: socket.socket) -> tuple[int, int]:
    """Start the server. Returns its process number, and this process's end of its lifeline.

    A process that has not loaded NumPy yet can still choose its threads. It then imports what both
    need, and the server goes on from there. Otherwise the server is a new interpreter.
    """
    is_fresh = "numpy" not in sys.modules
    if is_fresh:
        os.environ.update(ONE_THREAD)
        importlib.import_module("climweigh.steps.warm_up")
    lifeline, held = os.pipe()  # which closes, and so ends the server, if this process is killed
    if server := os.fork():
        os.close(lifeline)
        return server, held
    try:
        os.close(held)
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for own, given in zip(STREAMS, (lifeline, nowhere, nowhere), strict=True):
            os.dup2(given, own)
        if not is_fresh:
            listener.set_inheritable(True)
            command = [sys.executable, "-P", "-m", __name__, str(listener.fileno())]
            os.execve(sys.executable, command, os.environ | ONE_THREAD)
        if not sys.flags.safe_path:
            del sys.path[0]  # as with `-P`, so that no file in the user's folder hides a library
        _serve(listener)
    finally:
        os._exit(0)


def _serve(listener: socket.socket) -> None:
    """Answer each command. While none is waiting, import what jobs are likely to need."""
    configure_process()
    gc.disable()  # the server only imports, which leaves no garbage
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
            arguments, folder, environment = ast.literal_eval(text.readline())
        _import(modules_of(arguments[0]))
        gc.freeze()  # or each fork's collector would copy the server's memory
        if not (fork := os.fork()):
            listener.close()
            _take_over(client, streams, folder, environment)
            _run(client, arguments)
        return [fork]
    except (ConnectionError, SyntaxError):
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
    tempfile.tempdir = None  # so that the job's own TMPDIR counts
    gc.enable()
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
    _serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # or Python would take every imported library apart first
