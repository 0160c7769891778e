"""Lets compiled helpers pass a named tuple as one pointer.

Numba would pass every field of every array in it, at each call. For the grower that is hundreds of
arguments, which are slow to compile.
"""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)


class Reference(types.Type):
    """A named tuple that kernels can only read and pass on."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.name, tuple(self.fields.items())


def reference_type(named_tuple: Any, field_types: list[Any]) -> Reference:
    name = f"{named_tuple.__module__}.{named_tuple.__name__}"
    return Reference(name, dict(zip(named_tuple._fields, field_types, strict=True)))


def register(named_tuple: type) -> None:
    """Have Numba take this class as a `Reference`."""

    @typeof_impl.register(named_tuple)
    def type_of(value: Any, _context: Any) -> Reference:
        return reference_type(named_tuple, [numba.typeof(field) for field in value])


def _struct(lookup: Any, reference: Reference) -> Any:
    """A tuple within a tuple is laid out in place."""
    members = [
        _struct(lookup, field) if isinstance(field, Reference) else lookup(field).get_value_type()
        for field in reference.fields.values()
    ]
    return ir.LiteralStructType(members)


@register_model(Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, _struct(manager.lookup, reference).as_pointer())

    def from_argument(self, builder: Any, value: Any) -> Any:
        # Nothing writes to the tuple itself, so its fields need not be loaded again in a loop.
        value.add_attribute("noalias")
        return value


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:  # type: ignore[override]
        return reference.fields.get(name)


@lower_getattr_generic(Reference)
def _get_field(context: Any, builder: Any, reference: Reference, value: Any, name: str) -> Any:
    place = cgutils.gep_inbounds(builder, value, 0, list(reference.fields).index(name))
    if isinstance(reference.fields[name], Reference):
        return place
    return builder.load(place)


@unbox(Reference)
def _unbox(reference: Reference, python_tuple: Any, boxing: Any) -> NativeValue:
    pointer = cgutils.alloca_once(
        boxing.builder, _struct(boxing.context.data_model_manager.lookup, reference)
    )
    return NativeValue(pointer, is_error=_fill(reference, python_tuple, pointer, boxing))


def _fill(reference: Reference, python_tuple: Any, pointer: Any, boxing: Any) -> Any:
    """Returns whether any field could not be converted."""
    builder = boxing.builder
    failed = cgutils.false_bit
    for index, field in enumerate(reference.fields.values()):
        item = boxing.pyapi.tuple_getitem(python_tuple, index)
        place = cgutils.gep_inbounds(builder, pointer, 0, index)
        if isinstance(field, Reference):
            failed = builder.or_(failed, _fill(field, item, place, boxing))
            continue
        native = boxing.unbox(field, item)
        builder.store(native.value, place)
        if native.cleanup:
            # A record borrows a buffer. The tuple keeps it alive for the call.
            native.cleanup()
        failed = builder.or_(failed, native.is_error)
    return failed
