import os
import shutil


class NpuProfiler:
    @classmethod
    def analyse(
        cls, input_path, analysis_type="tensorboard_trace_handler", output_path=None, **kwargs
    ):
        print("own parser:", analysis_type, "with", shutil.which("msprof"))


if os.environ.get("CHANGED_PARSER"):
    NpuProfiler.analyse = staticmethod(lambda folder, *rest, **more: print("own parser: changed"))
