"""Many simple agents as one: their fields are arrays, and so are their accounts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from econevents.engine.blocks import Numbered
from econevents.engine.draws import Draws
from econevents.engine.errors import InputError, ScenarioError
from econevents.engine.ledger import Account, Bank
from econevents.engine.state import Agent

MOST_MEMBERS = 20_000_000


class Crowd(Agent):
    """`size` agents with one rule. It wakes once a pulse, and acts for them all.

    A field that is an array of that length holds a value for each member. In tables, the members of
    `givers-1` are `givers-1:0`, `givers-1:1` and so on.
    """

    size: int

    def draws(self, purpose: str) -> Draws:
        """Luck for one purpose, for every member. Other purposes never move it."""
        return Draws(self.random(purpose), self.size)

    def attributes(self) -> dict[str, Any]:
        """What results can be grouped by: by default, also each array with a value per member."""
        shared = {name: value for name, value in super().attributes().items() if name != "size"}
        return shared | {
            name: value
            for name in self._fields
            if isinstance(value := getattr(self, name), np.ndarray)
            and value.shape == (self.size,)
            and value.dtype.kind in "biufU"
        }

    def _members(self) -> Numbered:
        return Numbered(self.id, self.size)


def checked_size(size: object, what: str) -> int:
    if isinstance(size, bool) or not isinstance(size, int | np.integer) or size < 0:
        raise ScenarioError(f"{what} must be a whole number from 0, not {size!r}.")
    if size > MOST_MEMBERS:
        raise InputError(f"{what} can be at most {MOST_MEMBERS:,}. Let one member stand for many.")
    return int(size)


class Accounts:
    """A row of accounts, for payments in bulk.

    `world.open_accounts` opens one for each member of a crowd, and `Accounts([shop.till, …])` lines
    up ordinary ones. Index it as an array: a number gives an `Account`, and places, a slice or a
    mask give `Accounts`.
    """

    __slots__ = ("_base", "_places")

    _base: Bank | tuple[Account, ...]
    _places: NDArray[np.int64] | None

    def __init__(self, accounts: Iterable[Account]) -> None:
        self._base, self._places = tuple(accounts), None
        for each in self._base:
            if not isinstance(each, Account):
                raise ScenarioError(
                    f"ee.Accounts takes accounts, not {each!r}. For an agent, give one of its "
                    "accounts, such as `shop.till`."
                )

    @classmethod
    def _of(cls, base: Bank | tuple[Account, ...], places: NDArray[np.int64] | None) -> Accounts:
        accounts = cls(())
        accounts._base, accounts._places = base, places
        return accounts

    @property
    def balance(self) -> NDArray[np.int64]:
        """What each holds now. It is a copy, and only a payment can change the accounts."""
        base = self._base
        held = base.balance if isinstance(base, Bank) else [each.balance for each in base]
        balances = np.array(held, np.int64)
        balances = balances if self._places is None else balances[self._places]
        balances.flags.writeable = False
        return balances

    def __len__(self) -> int:
        return len(self._base if self._places is None else self._places)

    def __iter__(self) -> Iterator[Account]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, which: int | np.integer) -> Account: ...
    @overload
    def __getitem__(self, which: slice | NDArray[Any] | list[int]) -> Accounts: ...
    def __getitem__(self, which: Any) -> Account | Accounts:
        places = self._checked(which)
        places = places if self._places is None else self._places[places]
        return Accounts._of(self._base, places) if places.ndim else self._base[int(places)]

    def _checked(self, which: Any) -> NDArray[np.int64]:
        size = len(self)
        places = np.arange(*which.indices(size)) if isinstance(which, slice) else np.asarray(which)
        if places.dtype == bool and places.shape == (size,):
            return np.flatnonzero(places)
        if places.ndim > 1 or (places.size and places.dtype.kind not in "iu"):
            raise ScenarioError(
                f"Choose among {size} accounts by whole numbers, a slice, or {size} truth values, "
                f"not by {places.dtype} of shape {places.shape}."
            )
        # NumPy would count -1 from the end, and so pay the last account for "no one".
        if places.size and not 0 <= places.min() <= places.max() < size:
            wrong = places.min() if places.min() < 0 else places.max()
            raise ScenarioError(f"Among {size} accounts, counted from 0, none has place {wrong}.")
        return places.astype(np.int64)

    def __repr__(self) -> str:
        base = self._base
        return f"<{len(self):,} Accounts{f' of {base.id}' if isinstance(base, Bank) else ''}>"
