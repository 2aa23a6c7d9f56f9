"""The schemes: how each epoch gets its order, and which theorems cover that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Any

from shuffled_sgd.definitions.lookup import named
from shuffled_sgd.errors import InputError


class Theorems(Flag):
    """The families of theorems, by what they ask of the orders."""

    NONE = 0
    ANY_ORDERS = auto()  # each epoch visits every row once
    UNIFORM = auto()  # and its order is uniformly random
    RESHUFFLED = auto()  # and independent of the other epochs'


@dataclass(frozen=True)
class Scheme:
    name: str  # "buffer:SIZE" takes a number, which `scheme_named` fills in
    label: str
    order: Callable[[Any, int], Any]  # from an `orders.Deck` and the epoch, which counts from 0
    covered_by: Theorems
    repeats: bool = False  # every epoch has the same order
    seeded: bool = True  # another seed gives other orders
    from_given: bool = False  # it starts from the given order, or from the argument `order`
    adaptive: bool = False  # its orders depend on the iterates
    users_own: bool = False  # a function, of which nothing is known
    size: int | None = None


_RECORDS = (
    Scheme(
        "rr",
        "random reshuffling",
        lambda deck, epoch: deck.shuffled(epoch),
        Theorems.ANY_ORDERS | Theorems.UNIFORM | Theorems.RESHUFFLED,
    ),
    Scheme(
        "so",
        "one shuffle",
        lambda deck, _: deck.shuffled(0),
        Theorems.ANY_ORDERS | Theorems.UNIFORM,
        repeats=True,
    ),
    Scheme(
        "ig",
        "the given order",
        lambda deck, _: deck.given,
        Theorems.ANY_ORDERS,
        repeats=True,
        seeded=False,
        from_given=True,
    ),
    Scheme(
        "iid",
        "sampling with replacement",
        lambda deck, epoch: deck.with_replacement(epoch),
        Theorems.NONE,
    ),
    Scheme(
        "flipflop",
        "flip-flop",
        lambda deck, epoch: deck.shuffled(epoch // 2)[:: -1 if epoch % 2 else 1],
        Theorems.ANY_ORDERS,
    ),
    Scheme(
        "buffer:SIZE",
        "a shuffle buffer of SIZE",
        lambda deck, epoch: deck.through_buffer(epoch),
        Theorems.ANY_ORDERS,
        from_given=True,
    ),
    Scheme(
        "blocks:SIZE",
        "shuffled blocks of SIZE",
        lambda deck, epoch: deck.in_blocks(epoch),
        Theorems.ANY_ORDERS,
        from_given=True,
    ),
    Scheme(
        "balanced",
        "balanced orders",
        lambda deck, epoch: deck.balanced() if epoch else deck.shuffled(0),
        Theorems.ANY_ORDERS,
        adaptive=True,
    ),
)
SCHEMES = {scheme.name: scheme for scheme in _RECORDS}


def scheme_named(name: object) -> Scheme:
    """The record for a name such as "rr" or "buffer:1000", or for a function of the epoch."""
    if isinstance(name, Scheme):
        return name
    if callable(name):
        label = getattr(name, "__name__", "function")

        def order(deck: Any, epoch: int) -> Any:
            return deck.checked(name, epoch)

        return Scheme(label, label, order, Theorems.ANY_ORDERS, users_own=True)
    family, _, size = str(name).partition(":")
    if (record := SCHEMES.get(f"{family}:SIZE")) is None:
        return named("scheme", name, SCHEMES)
    if not (size.isdecimal() and len(size) < 19 and int(size)):
        raise InputError(f"the scheme {name!r} needs a number of rows, as in {family}:1000")
    label = record.label.replace("SIZE", f"{int(size):,}")
    return replace(record, name=f"{family}:{int(size)}", label=label, size=int(size))
