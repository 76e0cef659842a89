"""npuprof, a profiler for Ascend NPUs: thin wrappers of its command and of its MSPTI library."""

from ._command import PREFIX, Error
from ._parse import analyse, tensorboard_trace_handler
from ._snapshot import snapshot
from ._timer import Call, Kernel, time_kernels

__all__ = [
    "PREFIX",
    "Call",
    "Error",
    "Kernel",
    "analyse",
    "snapshot",
    "tensorboard_trace_handler",
    "time_kernels",
]
