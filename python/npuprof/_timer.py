"""The device time of a function's kernels, from MSPTI."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ._command import PREFIX, Error

# From mspti_activity.h and mspti_result.h.
_KERNEL, _ACL_API, _RUNTIME_API = 2, 10, 12
_MULTIPLE_SUBSCRIBERS = 2


class Kernel(NamedTuple):
    """One run of a kernel. Times are Unix nanoseconds."""

    name: str
    device: int
    stream: int
    start_ns: int
    end_ns: int


class Call(NamedTuple):
    """One call of the timed function. `kernels` is empty if it launched none."""

    kernels: tuple[Kernel, ...]

    @property
    def device_ns(self) -> int:
        """The sum of the kernels' durations, without the gaps between them."""
        return sum(kernel.end_ns - kernel.start_ns for kernel in self.kernels)


class _KernelRecord(ctypes.Structure):
    _layout_ = "ms"  # With one-byte packing it equals GCC's, and newer Pythons want it named.
    _pack_ = 1
    _fields_ = (
        ("kind", ctypes.c_uint32),
        ("start", ctypes.c_uint64),
        ("end", ctypes.c_uint64),
        ("device", ctypes.c_uint32),
        ("stream", ctypes.c_uint32),
        ("correlation", ctypes.c_uint64),
        ("type", ctypes.c_char_p),
        ("name", ctypes.c_char_p),
    )


_SIZE_POINTER = ctypes.POINTER(ctypes.c_size_t)
_LEND = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_void_p), _SIZE_POINTER, _SIZE_POINTER)
_TAKE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)


class _Mspti:
    """The one client of a process. It is never freed, since the library keeps its callbacks."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(str(PREFIX / "lib/npuprof/compat/libmspti.so"))
        # Callbacks come one at a time, so a single buffer serves.
        self._buffer = (ctypes.c_uint64 * 8192)()
        self._callbacks = _LEND(self._lend), _TAKE(self._take)
        self._kernels: list[Kernel] = []
        self._host_calls = 0

    def _lend(self, buffer: Any, size: Any, max_records: Any) -> None:
        buffer[0] = ctypes.addressof(self._buffer)
        size[0] = ctypes.sizeof(self._buffer)
        max_records[0] = 0

    def _take(self, _buffer: int, _size: int, valid: int) -> None:
        pointer = ctypes.POINTER(_KernelRecord)()
        arguments = self._buffer, ctypes.c_size_t(valid), ctypes.byref(pointer)
        while self._library.msptiActivityGetNextRecord(*arguments) == 0:
            record = pointer.contents
            if record.kind == _KERNEL:
                name = record.name.decode(errors="replace")
                self._kernels.append(
                    Kernel(name, record.device, record.stream, record.start, record.end)
                )
            else:
                self._host_calls += 1

    def _call(self, name: str, *arguments: Any) -> None:
        result = getattr(self._library, name)(*arguments)
        if result == _MULTIPLE_SUBSCRIBERS:
            raise Error("another MSPTI client is subscribed in this process")
        if result != 0:
            raise Error(f"{name} failed with {result}")

    def _dropped(self) -> int:
        count = ctypes.c_size_t()
        self._call("msptiActivityGetNumDroppedRecords", ctypes.byref(count))
        return count.value

    @contextlib.contextmanager
    def subscribed(self) -> Iterator[None]:
        """Fails at its end unless every kernel that was launched has been taken."""
        subscriber = ctypes.c_void_p()
        self._call("msptiSubscribe", ctypes.byref(subscriber), None, None)
        try:
            dropped_before = self._dropped()
            self._call("msptiActivityRegisterCallbacks", *self._callbacks)
            self.take_kernels()  # What an earlier client left.
            yield
        finally:
            self._call("msptiUnsubscribe", subscriber)
            late = self.take_kernels()
        missing = self._dropped() - dropped_before + len(late)
        if missing:
            raise Error(
                f"{missing} kernels were lost, or had not ended when `synchronize` returned"
            )

    @contextlib.contextmanager
    def enabled(self, kind: int) -> Iterator[None]:
        self._call("msptiActivityEnable", kind)
        try:
            yield
        finally:
            self._call("msptiActivityDisable", kind)

    def take_kernels(self) -> tuple[Kernel, ...]:
        self._call("msptiActivityFlushAll", 0)
        kernels, self._kernels = self._kernels, []
        return tuple(kernels)

    def hears_runtime(self, synchronize: Callable[[], object]) -> bool:
        """Whether the runtime reports its calls to us, and not to CANN's own collector."""
        self._host_calls = 0
        with self.enabled(_ACL_API), self.enabled(_RUNTIME_API):
            synchronize()
            self._call("msptiActivityFlushAll", 0)
        return self._host_calls > 0


_lock = threading.RLock()  # A nested use then fails as a second subscriber, and does not hang.
_mspti = functools.lru_cache(maxsize=None)(_Mspti)


def _synchronize() -> None:
    if "torch_npu" in sys.modules:
        # Only it also empties PyTorch's own queue of launches.
        sys.modules["torch_npu"].npu.synchronize()
        return
    try:
        result = ctypes.CDLL("libascendcl.so").aclrtSynchronizeDevice()
    except OSError as error:
        raise Error(f"cannot synchronise the device: {error}") from error
    if result != 0:
        raise Error(f"aclrtSynchronizeDevice failed with {result}; is a device open?")


def time_kernels(
    function: Callable[[], object],
    *,
    repeat: int = 10,
    warmup: int = 1,
    prepare: Callable[[], object] | None = None,
    synchronize: Callable[[], object] = _synchronize,
) -> list[Call]:
    """Calls `function` `warmup` times untimed, then `repeat` times, and gives each call's kernels.

    `prepare` runs untimed before every call, to clear a cache for example. `synchronize` must wait
    for all that `function` launched. Raises `Error` rather than return an incomplete measurement.
    """
    if repeat < 1 or warmup < 0:
        raise ValueError("repeat must be at least 1, and warmup at least 0")
    calls = []
    with _lock, _mspti().subscribed():
        mspti = _mspti()
        for _ in range(warmup + repeat):
            if prepare:
                prepare()
            synchronize()
            # Whether a kernel is recorded is decided at its launch.
            with mspti.enabled(_KERNEL):
                function()
                synchronize()
                calls.append(Call(mspti.take_kernels()))
        if not any(call.kernels for call in calls) and not mspti.hears_runtime(synchronize):
            raise Error(
                "the runtime does not report to npuprof; start the program after "
                "'eval \"$(npuprof env)\"'"
            )
    return calls[warmup:]
