"""A run's social accounting matrix, in money for the whole of what it stands for."""

import pandas as pd

from econevents.analysis.sources import NoTableError, Source
from econevents.runs.matrix import matrix_of


def social_accounts(source: Source) -> pd.DataFrame:
    if not (declared := source.roles.social_accounts):
        raise NoTableError(
            "This needs a scenario that declares ee.roles.social_accounts. For any other, "
            "flow_matrix says who paid whom."
        )
    role = declared[0]
    legs = source.table("transactions", payer=str, payee=str, kind=str, amount=int)
    accounts = source.table(
        "accounts", account=str, sector=str, outside=bool, opening=int, closing=int
    )
    share = source.parameter(role.per) if role.per else 1
    return matrix_of(legs, accounts, role) / float(share * source.minor_units)
