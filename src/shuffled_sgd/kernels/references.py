"""A reference to a tuple of arrays, which compiled code can pass around at no cost.

Whenever a tuple changes hands, numba counts a reference to each of its arrays. For a problem's
ten arrays, that takes longer than the gradient of a short row.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from shuffled_sgd.kernels.intrinsics import intrinsic


class Reference(types.Type):
    """The address of a value of the type `target`."""

    def __init__(self, target: Any) -> None:
        super().__init__(f"reference({target})")
        self.target = target


@register_model(Reference)
def _as_pointer(manager: Any, kind: Reference) -> Any:
    return models.PrimitiveModel(manager, kind, manager[kind.target].get_value_type().as_pointer())


@intrinsic
def reference_to(_: Any, value: Any) -> Any:
    """The address of `value`.

    It is valid until the calling function returns, provided that its caller keeps `value` alive.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return Reference(value)(value), generate


@intrinsic
def dereference(_: Any, reference: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(arguments[0])
        if context.enable_nrt:  # not in an `inline` step, which counts no references
            context.nrt.incref(builder, reference.target, value)
        return value

    return reference.target(reference), generate
