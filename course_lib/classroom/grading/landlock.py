"""Having Linux itself refuse some files to a process, and to every program that it starts."""

import ctypes
import os
import struct
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # System calls, the same on every processor.
ASK_VERSION, PATH_BENEATH, NO_NEW_PRIVILEGES = 1, 1, 38
READ_FILE, MOVE_BETWEEN_FOLDERS, SIGNALS = 1 << 2, 1 << 13, 1 << 1


def ruleset(hidden: Collection[Path], needed: Collection[Path]) -> int | None:
    """Rules that let all but the `hidden` paths be read. None before Linux 5.19, and where Landlock is off."""
    if sys.platform != "linux" or (version := _call(CREATE_RULESET, 0, 0, ASK_VERSION)) < 2:
        return None
    handled = struct.pack("QQQ", READ_FILE | MOVE_BETWEEN_FOLDERS, 0, SIGNALS if version >= 6 else 0)
    if (rules := _call(CREATE_RULESET, handled, len(handled), 0)) < 0:
        return None
    above = {folder for path in hidden for folder in path.parents}
    # What is needed is named too, since a folder above it may not be open to listing.
    for path in {path for root in (Path("/"), *needed) for path in _all_but(root, hidden, above)}:
        with suppress(OSError):
            file = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            access = READ_FILE | (MOVE_BETWEEN_FOLDERS if os.path.isdir(path) else 0)
            _call(ADD_RULE, rules, PATH_BENEATH, struct.pack("=Qi", access, file), 0)
            os.close(file)
    return rules


def enforce(rules: int) -> None:
    """For the rest of this process's life."""
    ctypes.CDLL(None).prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    if _call(RESTRICT_SELF, rules, 0):
        raise OSError("Landlock refused its rules")
    os.close(rules)


def _all_but(path: Path, hidden: Collection[Path], above: Collection[Path]) -> Iterator[Path]:
    """A rule can only allow, so a path is hidden by allowing all that lies beside the way down to it."""
    if path in hidden or os.path.islink(path):
        return
    if path not in above:
        yield path
        return
    with suppress(OSError):
        for inner in path.iterdir():
            yield from _all_but(inner, hidden, above)


def _call(*arguments: int | bytes) -> int:
    return int(ctypes.CDLL(None).syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)))
