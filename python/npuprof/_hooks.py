"""What `npuprof env` and `npuprof record` change in torch_npu, once its profiler is imported."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import os
from collections.abc import Callable, Iterator
from typing import Any

from . import _parse, _record, _steps
from ._command import PREFIX, log

_PARSER_MODULE = "torch_npu.profiler.analysis._npu_profiler"
_PARSER_PARAMETERS = ["input_path", "analysis_type", "output_path", "kwargs"]
_STACK_FILES = {"self_cpu_time_total": "stacks_cpu.log", "self_npu_time_total": "stacks_npu.log"}


def install(profiler: Any) -> None:
    """`profiler` is the module `torch_npu.profiler`."""
    if os.environ.get("NPUPROF_PARSE"):
        _replace_parser()
    if os.environ.get("NPUPROF_PYTORCH"):
        _before_own_profiling(profiler, _record.Recording(profiler).give_way)
    elif os.environ.get("PROFILER_SAMPLECONFIG"):
        _before_own_profiling(profiler, _say_it_is_off)
    _steps.follow_optimizers()


def _before_own_profiling(profiler: Any, action: Callable[[], None]) -> None:
    """Calls `action` whenever the program sets up a profiler of its own."""

    def wrap(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            action()
            return function(*arguments, **keywords)

        return wrapper

    profiler.profile.__init__ = wrap(profiler.profile.__init__)
    profiler.tensorboard_trace_handler = wrap(profiler.tensorboard_trace_handler)


@functools.lru_cache(maxsize=None)  # Once in a process.
def _say_it_is_off() -> None:
    log(
        "'npuprof record' has turned this program's own torch_npu.profiler off. To keep it, run "
        "the program after 'eval \"$(npuprof env)\"'; for its operators, use 'record --pytorch'"
    )


@contextlib.contextmanager
def _usable_msprof() -> Iterator[None]:
    """Takes our msprof off the PATH for a while, if torch_npu's parser would refuse it.

    That parser cuts the command's path at the first "tools", so our prefix must not have that word.
    """
    path = os.environ.get("PATH", "")
    if "tools" not in str(PREFIX):
        yield
        return
    ours = str(PREFIX / "lib/npuprof/compat/tools/profiler/bin")
    os.environ["PATH"] = ":".join(folder for folder in path.split(":") if folder != ours)
    try:
        yield
    finally:
        os.environ["PATH"] = path


def _replace_parser() -> None:
    try:
        parser = importlib.import_module(_PARSER_MODULE).NpuProfiler
        original = parser.analyse
        is_expected = list(inspect.signature(original).parameters) == _PARSER_PARAMETERS
    except (ImportError, AttributeError):
        is_expected = False
    if not is_expected:
        log("this torch_npu's NpuProfiler.analyse is not as expected, so its own parser will run")
        return

    def analyse(
        input_path: str,
        analysis_type: str = "tensorboard_trace_handler",
        output_path: str | None = None,
        **kwargs: Any,
    ) -> None:
        if not input_path:  # Nothing was recorded; as a path, it would mean the current folder.
            return
        if analysis_type == "tensorboard_trace_handler":
            if "max_process_number" not in kwargs:  # Only the offline function passes it.
                _parse.analyse_in_job(input_path, kwargs.get("async_mode", False))
            else:
                _parse.analyse(input_path, export_type=kwargs.get("export_type"))
        elif analysis_type == "export_chrome_trace" and output_path:
            _parse.export_file(input_path, "timeline", "trace_view.json", output_path)
        elif analysis_type == "export_stack" and output_path:
            name = _STACK_FILES[kwargs.get("metric", "self_cpu_time_total")]
            # As torch_npu does, whatever the extension that was asked for.
            _parse.export_file(
                input_path, "summary", name, os.path.splitext(output_path)[0] + ".log"
            )
        else:
            log(f"{analysis_type} is left to torch_npu's own parser")
            with _usable_msprof():
                original(input_path, analysis_type, output_path, **kwargs)

    parser.analyse = staticmethod(analyse)
