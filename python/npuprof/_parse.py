"""Takes the place of torch_npu's parser."""

from __future__ import annotations

import multiprocessing
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ._command import Error, log, run

_FORMATS = {"text": "summary,timeline,analyze", "db": "db"}


def analyse(
    profiler_path: str | os.PathLike[str],
    max_process_number: int | None = None,
    export_type: str | Sequence[str] | None = None,
) -> bool:
    """Writes ASCEND_PROFILER_OUTPUT in an `*_ascend_pt` folder, or in each one below a folder.

    `export_type` is "text", "db" or a list of both. `max_process_number` is there for callers of
    torch_npu's function, and has no effect. Returns False if something was lost or damaged, which
    standard error then names. Raises `Error` if a folder could not be exported.
    """
    kinds = [export_type] if isinstance(export_type, str) else list(export_type or ())
    if not set(kinds) <= set(_FORMATS):
        raise ValueError(f"export_type takes 'text' and 'db', not {export_type!r}")
    only = ["--only=" + ",".join(_FORMATS[kind] for kind in kinds)] if kinds else []
    return run("export", *only, os.path.abspath(profiler_path))


def export_file(folder: str, only: str, name: str, destination: str) -> None:
    """Writes a single file of the format `only` to `destination`."""
    parent = os.path.dirname(os.path.abspath(destination))
    os.makedirs(parent, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".npuprof-", dir=parent) as scratch:
        run("export", f"--only={only}", f"--output={scratch}", os.path.abspath(folder))
        made = Path(scratch, "ASCEND_PROFILER_OUTPUT", name)
        if not made.exists():
            raise Error(f"{folder} holds nothing for {destination}")
        shutil.move(str(made), destination)


def analyse_in_job(folder: str, async_mode: bool) -> None:
    """Analyses a folder that a job has just written. A failure is logged, and the job goes on."""
    folder = os.path.abspath(folder)

    def work() -> None:
        try:
            analyse(folder)
            log(f"parsed {folder}")
        except Error as error:
            log(f"{folder} was not parsed; 'npuprof export' can try again. {error}")

    # Python joins the thread at exit, but a daemon process may be ended before that.
    if async_mode and not multiprocessing.current_process().daemon:
        threading.Thread(target=work, name="npuprof-analyse", daemon=False).start()
    else:
        work()


def tensorboard_trace_handler(
    dir_name: str | os.PathLike[str] | None = None,
    worker_name: str | None = None,
    analyse_flag: bool = True,
    async_mode: bool = False,
) -> Callable[[Any], None]:
    """An `on_trace_ready` for `torch_npu.profiler.profile`, with torch_npu's arguments."""
    import torch_npu.profiler

    # Calling it is what tells the profiler where to write.
    torch_npu.profiler.tensorboard_trace_handler(dir_name and os.fspath(dir_name), worker_name)

    def handler(profile: Any) -> None:
        # Old releases keep the path in the profile itself. It is empty if nothing was recorded.
        folder = getattr(profile, "prof_if", profile).prof_path
        if analyse_flag and folder:
            analyse_in_job(folder, async_mode)

    return handler
