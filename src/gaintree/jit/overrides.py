"""Everything that relies on Numba's private parts. It halves the time of compiling and loading.

This file is why `pyproject.toml` puts an upper bound on Numba.
"""

import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding
from numba.core import config, serialize, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.registry import cpu_target

Function = Callable[..., Any]

# Numba's stubs do not know all of its options.
_njit: Any = numba.njit
# Without reference counting, kernels are quicker both to compile and to run.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


@register_pass(mutates_CFG=True, analysis_only=False)
class _TypeInference(typed_passes.NopythonTypeInference):
    """Lets a helper return a slice. Kernels never allocate, so none can outlive its memory."""

    _name = "gaintree_type_inference"

    def run_pass(self, state: Any) -> Any:
        context = state.targetctx
        state.targetctx = context.subtarget(enable_nrt=True)
        try:
            return super().run_pass(state)
        finally:
            state.targetctx = context


# Numba's other passes serve closures, exceptions and array expressions, which kernels do not use.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    _TypeInference,
    typed_passes.IRLegalization,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _KernelLibrary(JITCodeLibrary):
    """Links and optimises once. Numba's earlier rounds serve reference counting."""

    vectorises = False

    def add_linking_library(self, library: Any) -> None:
        if library not in self._linking_libraries:
            super().add_linking_library(library)
            for each in getattr(library, "callees", ()):
                self.add_linking_library(each)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        functions = self._final_module.functions
        self._exported = {each.name for each in functions if not each.is_declaration}
        super().finalize()

    def _optimize_final_module(self) -> None:
        # LLVM inlines or drops a function that nothing outside can call.
        for function in self._final_module.functions:
            if not function.is_declaration and function.name not in self._exported:
                function.linkage = "internal"
        tuning = binding.create_pipeline_tuning_options(speed_level=3 if self.vectorises else 2)
        tuning.slp_vectorization = True
        tuning.loop_vectorization = self.vectorises
        tuning.loop_unrolling = self.vectorises
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _VectorisedLibrary(_KernelLibrary):
    vectorises = True


class _HelperLibrary(_KernelLibrary):
    """Only its own IR, for kernels to link. Numba would make machine code at every level."""

    codegen: Any = SimpleNamespace(set_env=lambda name, env: None)
    callees: tuple[Any, ...] = ()

    def add_linking_library(self, library: Any) -> None:
        self.callees += (library,)

    def _get_module_for_linking(self) -> Any:
        return self._final_module

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(Compiler):
    library_class: type = _KernelLibrary

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), "gaintree")
        state.library.enable_object_caching()
        pipeline = PassManager("gaintree")
        for each in _PASSES:
            pipeline.add_pass(each, each.name())
        pipeline.finalize()
        return [pipeline]


class _VectorisingCompiler(_Compiler):
    library_class = _VectorisedLibrary


class _HelperCompiler(_Compiler):
    library_class = _HelperLibrary


_OPTIONS_BY_ROLE = {
    "kernel": {"pipeline_class": _Compiler, "nogil": True},
    "vectorised": {"pipeline_class": _VectorisingCompiler, "nogil": True},
    "helper": {"pipeline_class": _HelperCompiler, "no_cpython_wrapper": True},
    "inline": {"pipeline_class": _HelperCompiler, "no_cpython_wrapper": True, "forceinline": True},
}


@contextmanager
def _without_negative_indices() -> Iterator[None]:
    """Numba tests each signed index for being below 0, which slows inner loops and compiling."""
    from numba.np import arrayobj

    usual = arrayobj.fix_integer_index

    def unwrapped(context: Any, builder: Any, kind: Any, index: Any, size: Any) -> Any:
        if not context.fndesc.modname.startswith("gaintree"):
            return usual(context, builder, kind, index, size)
        return context.cast(builder, index, kind, numba.types.intp)

    arrayobj.fix_integer_index = unwrapped
    try:
        yield
    finally:
        arrayobj.fix_integer_index = usual


def compiled(function: Function, signature: tuple[Any, ...], role: str) -> Any:
    options = _OPTIONS | _OPTIONS_BY_ROLE[role]
    with global_compiler_lock, _without_negative_indices():
        return _njit(signature, **options)(function)


def serialised(kernel: Any) -> bytes:
    [result] = kernel.overloads.values()
    return serialize.dumps(result._reduce())


def restored(function: Function, content: bytes) -> Any:
    """None if the content is damaged. Numba's own cache would first import its whole compiler."""
    kernel = _njit(**_OPTIONS)(function)
    try:
        with global_compiler_lock:
            kernel.add_overload(CompileResult._rebuild(kernel.targetctx, *pickle.loads(content)))
    except Exception:  # a damaged pickle can raise anything
        return None
    kernel.disable_compile()
    return kernel


@cache
def machine() -> str:
    """A name for all that compiled code depends on besides its source."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    settings = (numba.__version__, processor, getattr(config, "BOUNDSCHECK", None))
    return f"{zlib.crc32(repr(settings).encode()):08x}"
