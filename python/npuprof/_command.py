"""Finds the installed tree, and runs its command."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

#: The installed tree. In a wheel it is the package's folder; otherwise the package lies inside it.
PREFIX = _PACKAGE if (_PACKAGE / "bin").is_dir() else _PACKAGE.parents[3]
COMMAND = PREFIX / "bin" / "npuprof"

_COMPLETE, _INCOMPLETE = 0, 3


class Error(RuntimeError):
    """npuprof could not do what was asked. The message says why."""


def log(message: str) -> None:
    print(f"npuprof: {message}", file=sys.stderr, flush=True)


def run(*arguments: str) -> bool:
    """Runs the command, and returns whether the capture was complete.

    Its listing of files is dropped, since standard output is the job's.
    """
    try:
        result = subprocess.run(
            [COMMAND, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise Error(f"cannot run {COMMAND}: {error.strerror}") from error
    if result.returncode not in (_COMPLETE, _INCOMPLETE):
        raise Error(result.stderr.strip() or f"{COMMAND} ended with status {result.returncode}")
    print(result.stderr, end="", file=sys.stderr, flush=True)
    return result.returncode == _COMPLETE
