"""Waits for `torch_npu.profiler` to be imported. Until then, it loads nothing into the job."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing `typing` would slow down the start of every Python in the job.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class _Loader:
    """Stands in for the loader of `torch_npu.profiler`, and installs our hooks once it has run."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        try:
            from npuprof import _hooks

            _hooks.install(module)
        except Exception as error:  # Nothing of ours may stop the job from importing torch_npu.
            print(f"npuprof: torch_npu is left as it is: {error!r}", file=sys.stderr)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "torch_npu.profiler":
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                spec.loader = spec.loader and _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


def wait_for_torch_npu() -> None:
    sys.meta_path.insert(0, _Finder())
