"""Who buys what from whom, and how much of the town is simulated."""

from importlib.resources import files
from typing import Literal

import numpy as np

from econevents.economy.local.account_codes import RETAILERS, Meaning, meanings_of
from econevents.economy.local.sectors import (
    SECTORS,
    Floats,
    Positive,
    Sector,
    Share,
    assumed,
    by_sector,
    shares_of,
)
from econevents.economy.local.shares import Aggregation, Shares
from econevents.economy.town.own_data import OwnData
from econevents.engine.declarations import derived, param
from econevents.engine.errors import InputError
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.tables import Table
from econevents.tables.matrices import Matrix, read_matrix

_BUNDLED = "assumed_accounts.csv"
# Published matrices are rounded, so an account may be out by a share of itself and of the largest.
_OWN_GAP, _LARGEST_GAP = 0.02, 0.002


class Structure(Part):
    """Reads a social accounting matrix, for each sector's costs and each group's spending.

    The matrix can be a country's. Each sector's local share then says how much of what the
    country supplies comes from the town itself. For a town's own matrix, set `local_share=1`.
    """

    needs = needs(after=OwnData)

    scale: float = param(
        0.1,
        "The share of the town's firms, households and visitors that is simulated",
        gt=0,
        le=1,
        unit="share",
        source="assumed",
    )
    accounts: Table | None = param(
        None,
        "A social accounting matrix. By default an invented one",
        label="Social accounting matrix",
        source="invented",
    )
    account_codes: dict[str, Meaning] = param(
        {}, 'What the matrix\'s own codes stand for, such as {"TEA": "farm"}'
    )
    hospitality: dict[Literal["restaurant", "cafe", "bar", "lodging"], Positive] = assumed(
        {"restaurant": 0.55, "cafe": 0.15, "bar": 0.15, "lodging": 0.15},
        "How a matrix's one account for hotels and restaurants is divided",
        "share",
        (0.05, 0.8),
    )
    local_shares: dict[Sector, Share] = assumed(
        {"grocery": 0.95, "shop": 0.8, "restaurant": 0.9, "cafe": 0.95, "bar": 0.9}
        | {"lodging": 0.1, "service": 0.9, "farm": 0.1, "workshop": 0.25, "builder": 0.8}
        | {"wholesaler": 0.5, "dealer": 0.7, "transport": 0.6, "office": 0.55, "public": 0.9}
        | {"housing": 1.0},
        "Of what the town buys from each sector, the share that its own firms supply",
        "share",
        (0, 1),
    )
    local_share: float | None = assumed(
        None,
        "One local share in place of those. It applies to retailers' goods, not to their custom",
        "share",
        (0.2, 1),
        ge=0,
        le=1,
    )

    @derived
    def shares(self) -> Shares:
        """The matrix, added up into the town's sectors."""
        table = self.accounts or Table(
            _BUNDLED, (files("econevents_geodata") / _BUNDLED).read_bytes()
        )
        try:
            matrix = read_matrix(table)
            meanings = meanings_of(matrix.codes, self.account_codes)
            _require_balance(matrix)
            split = shares_of(by_sector(self, "hospitality"))
            return Aggregation(matrix.codes, meanings, matrix.cells, split).shares()
        except InputError as error:
            raise InputError(f"{table.name}: {error}") from None
        except np.linalg.LinAlgError:
            raise InputError(
                f"{table.name}: Some accounts pay only each other, so its multipliers have no "
                "limit. Check that it has accounts for government, saving or the outside."
            ) from None

    @derived
    def local(self) -> Floats:
        """Each sector's local share."""
        if self.local_share is None:
            return by_sector(self, "local_shares")
        return np.where(np.isin(SECTORS, [*RETAILERS.values()]), 1.0, self.local_share)

    def build(self, world: World) -> None:
        if self.local_share is not None and self.local_shares != Structure.local_shares.default:  # type: ignore[attr-defined]
            raise InputError(
                "local_share replaces all of local_shares. To use those, --set local_share=None."
            )
        shares = self.shares
        said = ["Costs and spending follow an invented matrix: --set accounts=FILE takes yours."]
        if self.accounts:
            said = [
                f"{self.accounts.name} has these households, from the poorest: "
                f"{', '.join(shares.groups)}.",
                f"As it stands, a unit for {shares.groups[0]} adds "
                f"{shares.unaggregated_multiplier:.2f} of value added.",
            ]
            if self.local_share is None:
                said.append(
                    "It is taken to be a country's, so local_shares apply. If it is this town's, "
                    "--set local_share=1."
                )
        world.part(OwnData).note("accounts", said)


def _require_balance(matrix: Matrix) -> None:
    received, paid = matrix.cells.sum(1), matrix.cells.sum(0)
    allowed = _OWN_GAP * abs(paid) + _LARGEST_GAP * paid.max()
    excess = abs(received - paid) - allowed
    if excess[worst := excess.argmax()] > 0:
        raise InputError(
            f"It does not balance: {matrix.codes[worst]} receives {received[worst]:,.6g} and pays "
            f"{paid[worst]:,.6g}. Each account's row and column must have the same total."
        )
