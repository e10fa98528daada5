"""How a local run's jobs reach the host, a process that has their libraries imported already.

A job's own process only waits for the host's fork of itself, and takes on its exit status.
"""

import atexit
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

ADDRESS_VARIABLE = "QMLBENCH_HOST"


def start_host(plan_path: str) -> None:
    """Serve the plan's jobs that this process starts, until it ends."""
    from tempfile import TemporaryDirectory

    folder = TemporaryDirectory(prefix="qmlbench-")  # closed to other users
    address = f"{folder.name}/host"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        handle = listener.fileno()
        command = [sys.executable, "-P", "-m", f"{__package__}.host", plan_path, str(handle)]
        host = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[handle])
    os.environ[ADDRESS_VARIABLE] = address
    atexit.register(folder.cleanup)
    atexit.register(host.communicate)


def run_in_host(arguments: list[str]) -> int | None:
    """The job's exit status, or None where there is no host, as on a cluster."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[ADDRESS_VARIABLE])
        except (KeyError, OSError):
            return None
        interrupts: list[int] = []  # Ctrl-C also reaches the fork, which is left to tidy up
        signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
        with suppress(ConnectionError):
            connection.sendall(f"{json.dumps(arguments)}\n".encode())
            if status := connection.recv(1):
                return status[0]
    if interrupts:
        return 130
    print("Error: the job ended abruptly, perhaps for lack of memory.", file=sys.stderr)
    return 1
