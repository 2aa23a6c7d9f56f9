"""The schemes: how each epoch gets its order, and which theorems cover that."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Any

from shuffled_sgd.definitions.choices import named
from shuffled_sgd.errors import InputError


class Theorems(Flag):
    """The families of theorems, by what they ask of the orders."""

    NONE = 0
    ANY_ORDERS = auto()  # each epoch visits every row once
    UNIFORM = auto()  # and its order is uniformly random
    RESHUFFLED = auto()  # and independent of the other epochs'


@dataclass(frozen=True)
class Scheme:
    name: str  # words in capitals stand for numbers, which `scheme_named` fills in
    label: str
    order: Callable[[Any, int], Any]  # from an `orders.EpochOrders` and the epoch, counted from 0
    theorems: Theorems  # those that hold for its orders
    repeats: bool = False  # every epoch has the same order
    seeded: bool = True  # another seed gives other orders
    from_given: bool = False  # it starts from the given order, or from the argument `order`
    adaptive: bool = False  # its orders depend on the iterates
    users_own: bool = False  # a user's function, whose orders may differ from call to call
    # The numbers in its name.
    blocks: int | None = None  # the rows in a block
    buffer: int | None = None  # the rows in a buffer
    workers: int = 1


def _loader(name: str, label: str, method: str) -> Scheme:
    """A scheme that shuffles the given order in part, by this method of `EpochOrders`."""

    def order(orders: Any, epoch: int) -> Any:
        return getattr(orders, method)(epoch)

    return Scheme(name, label, order, Theorems.ANY_ORDERS, from_given=True)


def _flip_flop(orders: Any, epoch: int) -> Any:
    """A new shuffle in each even epoch, and its reverse in the next."""
    shuffled = orders.shuffled(epoch // 2)
    return shuffled[::-1] if epoch % 2 else shuffled


_RECORDS = (
    Scheme(
        "rr",
        "random reshuffling",
        lambda orders, epoch: orders.shuffled(epoch),
        Theorems.ANY_ORDERS | Theorems.UNIFORM | Theorems.RESHUFFLED,
    ),
    Scheme(
        "so",
        "one shuffle",
        lambda orders, _: orders.shuffled(0),
        Theorems.ANY_ORDERS | Theorems.UNIFORM,
        repeats=True,
    ),
    Scheme(
        "ig",
        "the given order",
        lambda orders, _: orders.given,
        Theorems.ANY_ORDERS,
        repeats=True,
        seeded=False,
        from_given=True,
    ),
    Scheme(
        "iid",
        "sampling with replacement",
        lambda orders, epoch: orders.with_replacement(epoch),
        Theorems.NONE,
    ),
    Scheme(
        "flipflop",
        "flip-flop",
        _flip_flop,
        Theorems.ANY_ORDERS,
    ),
    _loader("buffer:SIZE", "a shuffle buffer of SIZE", "through_buffer"),
    _loader("blocks:ROWS", "shuffled blocks of ROWS", "in_blocks"),
    _loader("blocks:ROWS+buffer:SIZE", "blocks of ROWS, buffer of SIZE", "through_loader"),
    _loader(
        "blocks:ROWS+buffer:SIZE+workers:COUNT",
        "COUNT workers, blocks of ROWS, buffer of SIZE",
        "through_loader",
    ),
    Scheme(
        "balanced",
        "balanced orders",
        lambda orders, epoch: orders.balanced() if epoch else orders.shuffled(0),
        Theorems.ANY_ORDERS,
        adaptive=True,
    ),
)
SCHEMES = {scheme.name: scheme for scheme in _RECORDS}

_PLACEHOLDERS = {"blocks": "ROWS", "buffer": "SIZE", "workers": "COUNT"}
_PART = re.compile(rf"({'|'.join(_PLACEHOLDERS)}):0*([1-9][0-9]{{0,17}})")


def scheme_named(name: object) -> Scheme:
    """The record for a name such as "rr" or "buffer:1000", or for a function of the epoch."""
    if isinstance(name, Scheme):
        return name
    if callable(name):
        label = getattr(name, "__name__", "function")

        def order(orders: Any, epoch: int) -> Any:
            return orders.checked(name, epoch)

        return Scheme(label, label, order, Theorems.ANY_ORDERS, users_own=True)
    parts = [part.strip() for part in str(name).split("+")]
    if not any(part.partition(":")[0] in _PLACEHOLDERS for part in parts):
        return named("scheme", name, SCHEMES)
    return _with_numbers(str(name), parts)


def _with_numbers(name: str, parts: list[str]) -> Scheme:
    """The record for parts such as "blocks:100" and "buffer:10", with their numbers filled in."""
    matches = [match for part in parts if (match := _PART.fullmatch(part))]
    record = SCHEMES.get("+".join(f"{match[1]}:{_PLACEHOLDERS[match[1]]}" for match in matches))
    if record is None or len(matches) < len(parts):
        raise InputError(
            f"the scheme {name!r} must be written like buffer:1000, blocks:1000,"
            " blocks:1000+buffer:100 or blocks:1000+buffer:100+workers:4, with numbers from 1 up"
        )
    numbers: dict[str, Any] = {match[1]: int(match[2]) for match in matches}
    label = record.label
    for key, number in numbers.items():
        label = label.replace(_PLACEHOLDERS[key], f"{number:,}")
    name = "+".join(f"{key}:{number}" for key, number in numbers.items())
    return replace(record, name=name, label=label, **numbers)
