"""Tells the flight recorder of an eager PyTorch job's steps, which leave no mark on the device."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
import time
import weakref
from typing import Any


def follow_optimizers() -> None:
    """Takes the time between two steps of one optimizer for a step, if a recorder is configured."""
    try:
        collector = ctypes.PyDLL("libprofapi.so", mode=os.RTLD_NOLOAD)  # Calls keep the GIL.
        note_step = collector.npuprof_note_step
        register = sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook
        is_compiling = sys.modules["torch._utils"].is_compiling
        is_compiling = getattr(sys.modules.get("torch.compiler"), "is_compiling", is_compiling)
    except (OSError, AttributeError, KeyError):
        return  # The collector is the vendor's, or this PyTorch has no such hooks.
    if not collector.npuprof_wants_steps():
        return
    note_step.argtypes = [ctypes.c_uint64, ctypes.c_int64]
    note_step.restype = None
    last_step_ns: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def after_step(optimizer: Any, _arguments: Any, _keywords: Any) -> None:
        if is_compiling():  # A call into C would break the graph of a compiled step.
            return
        now_ns = time.monotonic_ns()
        with contextlib.suppress(TypeError):  # An optimizer that defines __eq__ cannot be a key.
            if optimizer in last_step_ns:
                note_step(id(optimizer), now_ns - last_step_ns[optimizer])
            last_step_ns[optimizer] = now_ns

    register(after_step)
