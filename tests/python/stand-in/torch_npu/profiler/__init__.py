"""A profiler whose folders hold a capture of the simulator's, which $JOB makes at the stop."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

from .. import npu
from .analysis._npu_profiler import NpuProfiler

ProfilerActivity = SimpleNamespace(CPU="ProfilerActivity.CPU", NPU="ProfilerActivity.NPU")
ProfilerAction = SimpleNamespace(NONE=0, RECORD_AND_SAVE=3)
ProfilerLevel = SimpleNamespace(Level0="Level0", Level1="Level1")
AiCMetrics = SimpleNamespace(PipeUtilization="pipes", Memory="memory", AiCoreNone="none")

_place = {}


def _ExperimentalConfig(profiler_level="Level1", **options):
    return {"_profiler_level": profiler_level, **options}


def tensorboard_trace_handler(dir_name=None, worker_name=None, analyse_flag=True, async_mode=False):
    _place.update(folder=dir_name or ".", worker=worker_name or "host")

    def handler(profile):
        if analyse_flag:
            NpuProfiler.analyse(profile.prof_if.prof_path, async_mode=async_mode)

    return handler


class profile:
    def __init__(self, *, on_trace_ready=None, experimental_config=None, **options):
        npu.init()
        self.on_trace_ready = on_trace_ready
        self.config = {
            "common_config": {"activities": [ProfilerActivity.NPU], **options},
            "experimental_config": experimental_config or _ExperimentalConfig(),
        }

    def start(self):
        folder = Path(_place["folder"], f"{_place['worker']}_{os.getpid()}_1_ascend_pt").resolve()
        folder.mkdir(parents=True)
        self.prof_if = SimpleNamespace(prof_path=str(folder))

    def step(self):
        pass

    def stop(self):
        folder = self.prof_if.prof_path
        record = ["npuprof", "record", "--sim=Ascend910B3", "--no-summary", "-o", folder]
        job = [os.environ["JOB"], "init", "open", "kernels", "end"]
        subprocess.run(record + job, check=True, stdout=subprocess.DEVNULL)
        Path(folder, "profiler_info.json").write_text(json.dumps({"config": self.config}))
        self.on_trace_ready(self)
