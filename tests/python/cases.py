"""Tests of the Python package, on a stand-in for torch_npu. test-python.c runs each of them."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

HERE = Path(__file__).parent
PACKAGE_FOLDER = os.environ["PREFIX"] + "/lib/npuprof/python"
ENV = 'eval "$(npuprof env --sim Ascend910B3)";'
PARSE_ONLY = 'eval "$(npuprof env --parse-only)";'
IMPORTABLE = f"PYTHONPATH=$PYTHONPATH:{shlex.quote(PACKAGE_FOLDER)}"
RECORD = "npuprof record -o p"

PROFILED = """
import torch_npu
from torch_npu.profiler import NpuProfiler, profile, tensorboard_trace_handler

def run(handler):
    profiler = profile(on_trace_ready=handler)
    profiler.start()
    profiler.stop()
    return profiler.prof_if.prof_path
"""


def python(launcher, *parts, status=0):
    """Runs the parts as one program, after the words or commands of `launcher`."""
    Path("program.py").write_text("".join(map(textwrap.dedent, parts)))
    result = subprocess.run(
        ["bash", "-ec", f"{launcher} {shlex.quote(sys.executable)} program.py"],
        env={**os.environ, "PYTHONPATH": f"{HERE / 'stand-in'}:{HERE}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def matches(pattern):
    return sorted(Path().glob(pattern))


def one(pattern):
    (path,) = matches(pattern)
    return path


def sorted_lines(path):
    return sorted(line.rstrip(",") for line in path.read_text().splitlines())


def skip_if_sanitized():
    if os.environ["SANITIZED"]:
        print("Python cannot load a sanitized library")
        sys.exit(77)


def test_start_up_is_inert():
    program = "import sys; print(sorted(sys.modules))"
    alone, hooked = (set(eval(python(launcher, program).stdout)) for launcher in ("", ENV))
    assert hooked - alone <= {"sitecustomize", "_npuprof_startup", "__future__"}


def test_other_sitecustomize_still_runs():
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("print('theirs'); value = 5")
    launcher = "export PYTHONPATH=$PWD/site;" + ENV
    result = python(launcher, "import npuprof, sitecustomize; print(sitecustomize.value)")
    assert (result.stdout, result.stderr) == ("theirs\n5\n", "")


def test_hook_is_off_without_env():
    result = python(IMPORTABLE, PROFILED, "run(tensorboard_trace_handler('p'))")
    assert result.stdout.startswith("own parser")
    assert not matches("p/*/ASCEND_PROFILER_OUTPUT")


def simulate_job():
    subprocess.run(["npuprof", "demo", "--pytorch", "-o", "p"], check=True, capture_output=True)
    folder = one("p/*_ascend_pt")
    (folder / "ASCEND_PROFILER_OUTPUT").rename("exported")
    return folder


def test_hook_parses_in_a_daemon():
    program = """
        import multiprocessing
        handler = tensorboard_trace_handler('p', async_mode=True)
        context = multiprocessing.get_context('fork')
        worker = context.Process(target=run, args=[handler], daemon=True)
        worker.start()
        worker.join()
    """
    assert python(PARSE_ONLY, PROFILED, program).stdout == ""
    assert len(one("p/*/ASCEND_PROFILER_OUTPUT/kernel_details.csv").read_text().splitlines()) == 51


def test_hook_serves_single_files():
    folder = simulate_job()
    program = f"""
        NpuProfiler.analyse('{folder}', 'export_chrome_trace', 'out/trace.json')
        NpuProfiler.analyse('{folder}', 'export_stack', 'out/cpu.txt', metric='self_cpu_time_total')
        NpuProfiler.analyse('{folder}', 'export_stack', 'out/npu.log', metric='self_npu_time_total')
    """
    assert python(PARSE_ONLY, PROFILED, program).stdout == ""
    same = {
        "trace.json": "trace_view.json",
        "cpu.log": "stacks_cpu.log",
        "npu.log": "stacks_npu.log",
    }
    assert sorted(os.listdir("out")) == sorted(same)
    for ours, exported in same.items():
        assert sorted_lines(Path("out", ours)) == sorted_lines(Path("exported", exported))
    assert not (folder / "ASCEND_PROFILER_OUTPUT").exists()


def test_hook_serves_offline_analysis():
    output = simulate_job() / "ASCEND_PROFILER_OUTPUT"
    python(
        PARSE_ONLY, PROFILED, "NpuProfiler.analyse('p', max_process_number=2, export_type=['db'])"
    )
    assert (output / "analysis.db").exists()
    assert not (output / "kernel_details.csv").exists()


def test_analyse():
    folder = simulate_job()
    python(IMPORTABLE, "import npuprof; assert npuprof.analyse('p', export_type='text')")
    for name in "kernel_details.csv", "operator_details.csv":
        ours = folder / "ASCEND_PROFILER_OUTPUT" / name
        assert ours.read_bytes() == Path("exported", name).read_bytes()
    with open(folder / "FRAMEWORK/torch.op_range", "ab") as records:
        records.write(b"torn")
    result = python(IMPORTABLE, "import npuprof; assert not npuprof.analyse('p')")
    assert "torch.op_range" in result.stderr


def test_trace_handler():
    program = """
        import npuprof, pathlib
        run(npuprof.tensorboard_trace_handler(pathlib.Path('p'), 'rank0', async_mode=True))
        run(npuprof.tensorboard_trace_handler('raw', analyse_flag=False))
    """
    assert python(IMPORTABLE, PROFILED, program).stdout == ""
    one("p/rank0_*/ASCEND_PROFILER_OUTPUT/kernel_details.csv")
    assert one("raw/*") and not matches("raw/*/ASCEND_PROFILER_OUTPUT")


def test_changed_entry_point_is_left_alone():
    result = python(ENV + "CHANGED_PARSER=1", PROFILED, "run(tensorboard_trace_handler('p'))")
    assert result.stdout == "own parser: changed\n"
    assert result.stderr.count("its own parser will run") == 1


def test_memory_timeline_goes_to_own_parser():
    program = "NpuProfiler.analyse('p', 'export_memory_timeline', 'm.html', device='npu:0')"
    assert "compat/tools/profiler/bin/msprof" in python(ENV, PROFILED, program).stdout
    # That parser would refuse an msprof in this folder.
    moved = 'mkdir tools; cp -a "$PREFIX"/{bin,lib} tools; eval "$(tools/bin/npuprof env)";'
    assert python(moved, PROFILED, program).stdout.endswith("timeline with None\n")


def test_failed_parse_spares_the_job():
    result = python(ENV, PROFILED, "NpuProfiler.analyse('missing', async_mode=False); print('on')")
    assert result.stdout == "on\n"
    assert "missing was not parsed" in result.stderr


def test_analyse_raises():
    result = python(IMPORTABLE, "import npuprof; npuprof.analyse('missing')", status=1)
    assert "Error: npuprof: " in result.stderr
    assert "missing" in result.stderr.splitlines()[-1]


def test_module_is_the_command():
    program = """
        import runpy, sys
        sys.argv[1:] = ['record', '--', 'grep', 'SigIgn', '/proc/self/status']
        runpy.run_module('npuprof', run_name='__main__')
    """
    ignored = int(python(IMPORTABLE, program, status=1).stdout.split()[1], 16)
    assert not ignored & (1 << 12 | 1 << 24)  # SIGPIPE and SIGXFSZ.


def test_record_says_that_own_profiler_is_off():
    result = python(RECORD, PROFILED, "profile(); profile()", status=1)
    assert result.stderr.count("own torch_npu.profiler off") == 1
    assert "torch_npu" not in python(RECORD, "import torch_npu", status=1).stderr


def test_record_pytorch():
    flags = " --pytorch-stacks --aic-metrics=Memory --task-memory=on"
    result = python(RECORD + flags, "import torch_npu; torch_npu.npu.init(); exit(5)", status=5)
    config = json.loads(one("p/*_ascend_pt/profiler_info.json").read_text())["config"]
    assert config["experimental_config"]["aic_metrics"] == "memory"
    for key in "record_shapes", "profile_memory", "with_stack", "with_modules":
        assert config["common_config"][key]
    one("p/*/ASCEND_PROFILER_OUTPUT/kernel_details.csv")
    assert "Add" in result.stdout
    assert "own parser" not in result.stdout


def test_record_pytorch_waits_for_a_device():
    result = python(RECORD + " --pytorch", "import torch_npu", status=1)
    assert "no capture was made" in result.stderr
    assert not matches("p/*")


def test_record_pytorch_in_forked_workers():
    program = """
        import multiprocessing, torch_npu
        for _ in range(2):
            worker = multiprocessing.get_context('fork').Process(target=torch_npu.npu.init)
            worker.start()
            worker.join()
    """
    python(RECORD + " --pytorch", program)
    assert len(matches("p/*/profiler_info.json")) == 2


def test_record_pytorch_off_the_main_thread():
    program = "import threading, torch_npu; threading.Thread(target=torch_npu.npu.init).start()"
    result = python(RECORD + " --pytorch", program)
    assert "no operators are recorded" in result.stderr
    assert "ProfilerActivity.CPU" not in one("p/*/profiler_info.json").read_text()


def test_record_pytorch_gives_way():
    program = "torch_npu.npu.init(); run(tensorboard_trace_handler('own'))"
    result = python(RECORD + " --pytorch", PROFILED, program)
    assert result.stderr.count("takes over") == 1
    one("p/*/profiler_info.json")
    one("own/*/profiler_info.json")


def test_record_pytorch_refuses_other_flags():
    result = python(RECORD + " --pytorch --duration=5", "", status=2)
    assert "--duration does not go with --pytorch" in result.stderr


def test_timer():
    skip_if_sanitized()
    program = """
        import npuprof
        from simulated import launcher
        short, long = launcher(b'short', 100_000), launcher(b'long', 1_000_000)
        functions = iter([long, short, lambda: None, lambda: (short(), long())])
        first, none, both = npuprof.time_kernels(
            lambda: next(functions)(), repeat=3, prepare=launcher(b'clear', 1000))
        assert [kernel.name for kernel in first.kernels] == ['short'], first
        assert none.kernels == ()
        assert [kernel.name for kernel in both.kernels] == ['short', 'long'], both
        assert 10 < both.device_ns / first.device_ns < 12, (first, both)
        assert npuprof.time_kernels(lambda: None, repeat=2) == [npuprof.Call(())] * 2
    """
    python(ENV, program)


def test_timer_survives_a_failing_function():
    skip_if_sanitized()
    program = """
        import npuprof
        from simulated import launcher
        launch = launcher(b'kernel', 1000)
        try:
            npuprof.time_kernels(lambda: (launch(), 1 / 0))
        except ZeroDivisionError:
            print(len(npuprof.time_kernels(launch, warmup=0, repeat=1)[0].kernels))
    """
    assert python(ENV, program).stdout == "1\n"


def test_timer_tells_failures():
    skip_if_sanitized()
    program = """
        import simulated, npuprof
        npuprof.time_kernels(simulated.launcher(b'kernel', 1000))
    """
    lossy = python(ENV + "NPUPROF_SIM_FAULTS=drop@50#5", program, status=1)
    assert "kernels were lost" in lossy.stderr
    # The runtime has found another libprofapi.so, as it would find CANN's.
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", "libprofapi.so"], check=True)
    launcher = IMPORTABLE + ' LD_LIBRARY_PATH=$PWD:"$PREFIX/lib/npuprof/sim"'
    unheard = python(launcher, program, status=1)
    assert "does not report to npuprof" in unheard.stderr


if __name__ == "__main__":
    globals()["test_" + sys.argv[1]]()
