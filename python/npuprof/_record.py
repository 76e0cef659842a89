"""`npuprof record --pytorch`: runs torch_npu's profiler around a program that does not."""

from __future__ import annotations

import atexit
import inspect
import json
import multiprocessing.util
import os
import sys
import threading
from typing import Any

from ._command import log

_LEVELS = {"off": "Level_none", "l0": "Level0", "l1": "Level1", "l2": "Level2", "l3": "Level2"}


class Recording:
    """Lasts from the process's first use of a device to its exit.

    Starting any sooner would open device 0 in every rank, and in launchers that need no device.
    """

    def __init__(self, profiler: Any) -> None:
        self._profiler = profiler
        # These two are kept from before they are wrapped to call give_way.
        self._trace_handler = profiler.tensorboard_trace_handler
        self._initialise = profiler.profile.__init__
        self._settings = json.loads(os.environ["NPUPROF_PYTORCH"])
        self._profile: Any = None
        self._pid = 0
        self._has_given_way = False
        sys.modules["torch_npu.npu"]._lazy_call(self._start)

    def give_way(self) -> None:
        """A process has only one profiler, and the program's own comes first."""
        if not self._has_given_way:
            self._has_given_way = True
            log("this program has its own torch_npu.profiler, which takes over from --pytorch")
            self._stop()

    def _experimental_config(self) -> Any:
        profiler, settings = self._profiler, self._settings
        level = _LEVELS[settings["taskTime"]]
        options = {
            "profiler_level": getattr(profiler.ProfilerLevel, level),
            "l2_cache": settings["l2CacheTaskProfiling"] == "on",
            "data_simplification": False,
        }
        has_counters = settings["ai_core_profiling"] == "on" and level in ("Level1", "Level2")
        metrics = (
            (settings["ai_core_metrics"] or "PipeUtilization") if has_counters else "AiCoreNone"
        )
        options["aic_metrics"] = getattr(profiler.AiCMetrics, metrics)
        if settings["msproftx"] == "on":
            has_new_name = "mstx" in inspect.signature(profiler._ExperimentalConfig).parameters
            options["mstx" if has_new_name else "msprof_tx"] = True
        return profiler._ExperimentalConfig(**options)

    def _start(self) -> None:
        if self._has_given_way:
            return
        profiler, settings = self._profiler, self._settings
        # torch_npu keeps the operators only if it is stopped on the thread that started it.
        has_operators = threading.current_thread() is threading.main_thread()
        if not has_operators:
            log(
                "no operators are recorded, since the device was first used off the main thread; "
                "call torch.npu.init() before starting threads"
            )
        with_stacks = has_operators and os.environ.get("NPUPROF_PYTORCH_STACKS") == "on"
        try:
            activities = [profiler.ProfilerActivity.NPU]
            if has_operators:
                activities.append(profiler.ProfilerActivity.CPU)
            # The command finds its folders by this name, and exports them itself.
            worker_name = f"run{settings['msprofBinPid']}"
            profile = profiler.profile.__new__(profiler.profile)
            self._initialise(
                profile,
                activities=activities,
                on_trace_ready=self._trace_handler(
                    settings["result_dir"], worker_name, analyse_flag=False
                ),
                record_shapes=True,
                profile_memory=settings["taskMemory"] == "on",
                with_stack=with_stacks,
                with_modules=with_stacks,
                experimental_config=self._experimental_config(),
            )
            profile.start()
        except Exception as error:  # It would fail the job's first use of the device.
            log(f"torch_npu's profiler did not start: {error!r}")
            return
        self._profile, self._pid = profile, os.getpid()
        # Exit handlers run from the last, so this precedes torch_npu's, which closes the device.
        atexit.register(self._stop)
        # A worker that multiprocessing forked runs only these.
        multiprocessing.util.Finalize(None, self._stop, exitpriority=0)

    def _stop(self) -> None:
        if self._profile and self._pid == os.getpid():
            profile, self._profile = self._profile, None
            # Ends the cycle as a schedule would. A bare stop warns that data may be missing.
            profile.current_action = self._profiler.ProfilerAction.RECORD_AND_SAVE
            profile.schedule = lambda _step: self._profiler.ProfilerAction.NONE
            profile.step()
            profile.stop()
