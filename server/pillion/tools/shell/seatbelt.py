"""The sandbox on macOS: a profile for `sandbox-exec` that denies all it does not name. Of two rules the later wins."""

from pathlib import Path

from pillion.tools.shell.confinement import Confinement

PROGRAM = "/usr/bin/sandbox-exec"
# No network, no service that starts programs or holds keys, and no sysctl that gives another process's environment.
_BASE = """(version 1)
(deny default)
(allow process-exec process-fork file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name-prefix "vm.") (sysctl-name-prefix "sysctl.")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.ngroups" "kern.usrstack64" "kern.version"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger" "com.apple.bsd.dirhelper"))
(allow file-read* (literal "/" "/dev" "/dev/random" "/dev/urandom" "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/dtracehelper") (subpath "/dev/fd"))"""


def trial() -> list[str]:
    return [PROGRAM, "-p", f"{_BASE}\n(allow file-read* file-map-executable)", "/bin/sh", "-c", ":"]


def wrap(view: Confinement, temporary: Path) -> list[str]:
    """The words to put before a command. Paths go in as parameters, so none can be read as a rule."""
    reading = "(allow file-read* file-map-executable {0})"
    rules = dict.fromkeys(view.readable, reading + " (deny file-write* {0})")
    rules |= dict.fromkeys((*view.writable, str(temporary)), reading + " (allow file-write* {0})")
    # Its size and date stay in sight, so git does not take a tracked secret for changed.
    rules |= dict.fromkeys(view.hidden, "(deny file-read-data file-map-executable file-write* {0})")
    entries = [(path, "subpath", rules[path]) for path in sorted(rules, key=lambda path: f"{path}/")]
    entries += [(path, "literal", "(deny file-write-unlink {0})") for path in (*view.writable, *view.fixed)]
    # `getcwd` lists each folder on the way.
    above = sorted({str(folder) for path in (*view.writable, *view.readable) for folder in Path(path).parents})
    entries += [(path, "literal", "(allow file-read-data {0})") for path in above]
    lines = [rule.format(f'({kind} (param "P{number}"))') for number, (_, kind, rule) in enumerate(entries)]
    # Under a second name, a file would escape the rules of its first.
    profile = "\n".join([_BASE, *lines, "(deny file-link)"])
    return [PROGRAM, "-p", profile, *(f"-DP{number}={entry[0]}" for number, entry in enumerate(entries)), "--"]
