"""Runs one program on POSIX, and ends it and all its descendants when it exits, on SIGTERM, or when Pillion dies.

    python -I -S supervisor.py PILLION_PID PROGRAM ARGUMENT...

This is a process of its own because a killed Pillion cannot tidy up. It uses the standard library only.
"""

import contextlib
import os
import signal
import sys
import time

assert sys.platform != "win32"

REPORT = "pillion-supervisor: "
_CHECK_SECONDS, _GRACE_SECONDS = 0.2, 0.7
_PR_SET_CHILD_SUBREAPER = 36


def _adopt_orphans() -> None:
    """On Linux, even a descendant that left the process group comes back here when its parent dies."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _signal_all(group: int, number: int) -> bool:
    """Returns whether anything was left."""
    left = _has_children()
    for child in _children() if left else ():
        with contextlib.suppress(OSError):
            os.kill(child, number)
    with contextlib.suppress(OSError):
        os.killpg(group, number)
        left = True
    return left


def _end_all(group: int) -> None:
    start, number = time.monotonic(), int(signal.SIGTERM)
    while _signal_all(group, number) and (waited := time.monotonic() - start) < 5 * _GRACE_SECONDS:
        number = signal.SIGKILL if waited > _GRACE_SECONDS else 0
        time.sleep(0.02)


def main(parent: int, command: list[str]) -> int:
    stopping: list[int] = []
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda number, frame: stopping.append(number))
    for number in (signal.SIGCHLD, signal.SIGALRM):
        signal.signal(number, lambda number, frame: None)
    _adopt_orphans()
    try:
        child = os.posix_spawn(command[0], command, os.environ, setsid=True, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except OSError as error:
        _report(f"cannot run {command[0]}: {error.strerror}")
        return 126
    # Only the program holds the pipes now, so each side sees the other's end.
    os.close(0)
    os.close(1)
    signal.setitimer(signal.ITIMER_REAL, _CHECK_SECONDS, _CHECK_SECONDS)
    code = 1
    while not stopping and os.getppid() == parent:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == child:
            code = os.waitstatus_to_exitcode(status)
            _report(f"exit status {code}" if code >= 0 else f"killed by signal {-code}")
            break
        if not ended:
            os.read(woken, 256)
    _end_all(child)
    return code if code >= 0 else 128 - code


def _report(fate: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, f"\n{REPORT}{fate}\n".encode(errors="replace"))


if __name__ == "__main__":
    # A normal exit drops the signal handlers first, and a last tick of the timer would then kill this process.
    os._exit(main(int(sys.argv[1]), sys.argv[2:]))
