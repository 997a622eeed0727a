"""Runs `pillion`, and notes in the file LOOP_WATCH_LOG each call that makes the event loop wait."""

import asyncio
import os
import sqlite3
import sys

BLOCKING = {"stat", "lstat", "listdir", "scandir", "open", "readlink", "mkdir", "unlink", "replace", "rename", "fsync"}
BLOCKING |= {"access", "chmod", "sleep", "flock", "connect", "waitpid"}
# They open a pipe or the null device.
OPEN_NO_FILE = {"Popen.__init__", "Popen._get_devnull", "ErrorOutput.__init__"}
MODULES = {"posix", "io", "_io", "time", "fcntl", "_sqlite3"}


def watch(frame, event, function):
    if event != "c_call":
        return
    is_query = isinstance(getattr(function, "__self__", None), sqlite3.Connection)
    if not (is_query or (function.__name__ in BLOCKING and function.__module__ in MODULES)):
        return
    is_pipe = function.__name__ == "open" and frame.f_code.co_qualname in OPEN_NO_FILE
    if is_pipe or asyncio._get_running_loop() is None:
        return
    callers = []
    while frame:
        # Importing reads files too, but only once.
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return
        if "/server/pillion/" in (file := frame.f_code.co_filename):
            callers.append(f"{file.rpartition('/pillion/')[2]}:{frame.f_code.co_name}")
        if frame.f_code.co_name == "_run" and "asyncio" in file:
            break
        frame = frame.f_back
    if callers:
        with open(os.environ["LOOP_WATCH_LOG"], "a") as log:
            print(f"{function.__name__} in {' < '.join(callers)}", file=log)


if __name__ == "__main__":
    from pillion.cli import main

    sys.setprofile(watch)
    try:
        sys.exit(main())
    finally:
        sys.setprofile(None)
