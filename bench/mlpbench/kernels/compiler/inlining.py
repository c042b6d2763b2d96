"""Functions that only kernels call.

Numba would optimise and assemble each on its own, once for every constant that it is given, and then again inside
each caller. Leaving all that to the kernel halves the time to compile.
"""

from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class _PartLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Holds a function's LLVM code until a kernel links it in."""

    @property
    def codegen(self) -> Any:
        """Numba asks this to store the function's Python environment beside its machine code, and a part has none."""
        return SimpleNamespace(set_env=lambda _name, _environment: None)

    def _optimize_final_module(self) -> None:
        """Left to the kernel."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PartCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class Part(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        inlined = {"nopython": True, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(function, targetoptions=options | inlined, pipeline_class=_PartCompiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """LLVM folds constant arguments in anyway."""
        return super().get_call_template([types.unliteral(kind) for kind in args], kws)

    def __call__(self, *_: object) -> None:
        raise TypeError(f"{self.py_func.__name__} has no machine code of its own; call it from a kernel")


def _probe() -> None:
    """Raise at import if Numba has lost what we override, or the way in which a part is made."""
    for ours in (_PartLibrary, _PartCompiler, Part):
        for name in vars(ours):
            if not name.startswith(("__", "_abc")):
                getattr(ours.__base__, name)
    Part(lambda: None, {})


_probe()
