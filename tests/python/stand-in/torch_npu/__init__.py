"""The parts of torch_npu that the package relies on, with their names and signatures."""

from . import npu, profiler

__all__ = ["npu", "profiler"]
