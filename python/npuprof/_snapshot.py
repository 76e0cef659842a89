"""The program's own call for a snapshot of its flight recorder."""

from __future__ import annotations

import ctypes
import os


def snapshot(reason: str = "") -> bool:
    """Asks for a snapshot, which another process writes to `output.dir`, and returns at once.

    The result is False if no recorder runs in this process.
    """
    try:
        request = ctypes.CDLL("libprofapi.so", mode=os.RTLD_NOLOAD).npuprof_request_snapshot
    except (OSError, AttributeError):
        return False
    return bool(request(reason.encode(errors="replace")) == 1)
