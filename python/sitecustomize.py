"""Python runs this at start-up, once `npuprof env` or `record` has put its folder on PYTHONPATH.

Any Python of the job gets here, so the file keeps to syntax that all of them read.
"""

import os
import sys

if sys.version_info >= (3, 8):  # noqa: UP036
    import _npuprof_startup

    _npuprof_startup.wait_for_torch_npu()

# This file hides the sitecustomize that Python would have run, so that one runs now.
_ours = sys.modules.pop(__name__)
_hidden = [
    (_place, _folder)
    for _place, _folder in enumerate(sys.path)
    if os.path.exists(os.path.join(_folder, "_npuprof_startup.py"))
]
for _place, _ in reversed(_hidden):
    del sys.path[_place]
try:
    __import__(__name__)
except ImportError as _error:
    if getattr(_error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _ours)
    for _place, _folder in _hidden:
        sys.path.insert(_place, _folder)
