"""A run's social accounting matrix, from its tables alone."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from econevents.engine.roles import SocialAccounts

SAVING = "saving"


def places(names: pd.Series, among: pd.Series) -> NDArray[np.int32]:
    """Where each name is among the others, or -1. Pandas is too slow for a crowd."""
    names, among = (pa.array(each, pa.large_string()) for each in (names, among))
    return np.asarray(pc.index_in(names, among).fill_null(-1))


def matrix_of(legs: pd.DataFrame, accounts: pd.DataFrame, role: SocialAccounts) -> pd.DataFrame:
    """Minor units that each column has paid each row, over the whole run.

    Cells come from the payments, but each sector's net saving comes from its accounts' opening and
    closing balances. So a row's total equals its column's only if the two tables agree.
    """
    accounts = accounts.drop_duplicates("account").set_index("account")
    legs = legs.groupby(["payer", "payee", "kind"], as_index=False)[["amount"]].sum()
    legs = legs[~legs["kind"].isin(role.internal)]
    flows = legs.assign(**{side: legs[side].map(accounts["sector"]) for side in ("payer", "payee")})
    factor = flows["kind"].map({kind: name for name, kinds in role.factors for kind in kinds})
    routed, through = flows[factor.notna()], factor.dropna()
    saved = (accounts["closing"] - accounts["opening"]).groupby(accounts["sector"]).sum()
    saving = pd.DataFrame({"payer": saved.index, "payee": SAVING, "amount": saved.to_numpy()})
    parts = [
        flows[factor.isna()],
        routed.assign(payee=through),
        routed.assign(payer=through),
        saving,
    ]
    cells = pd.concat(parts).groupby(["payee", "payer"])["amount"].sum()

    # Producers, who pay the factors, come first, and then the factors, the others and the outside.
    outside = accounts.groupby("sector", sort=False)["outside"].any()
    producers = outside.index[outside.index.isin(routed["payer"]) & ~outside]
    others = outside.sort_values(kind="stable").index
    names = [*dict.fromkeys([*producers, *(name for name, _ in role.factors), *others, SAVING])]
    matrix = cells.unstack(fill_value=0).reindex(index=names, columns=names, fill_value=0)
    matrix.loc[SAVING, SAVING] = 0
    # What is drawn from savings is a payment by that account, so that no cell is negative.
    drawn = (-matrix.loc[SAVING]).clip(lower=0)
    matrix.loc[SAVING] += drawn
    matrix[SAVING] += drawn
    used = matrix.any(axis=0) | matrix.any(axis=1)
    return matrix.loc[used, used].rename_axis(index="account", columns=None)
