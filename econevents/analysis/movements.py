"""How a model's answers move when its requests are changed."""

import pandas as pd
from scipy import stats

_COLUMNS = ["variant", "answer", "n", "differs", "change", "low", "high"]


def movements(replies: pd.DataFrame, unchanged: str) -> pd.DataFrame:
    """Paired by request, where both replies are valid. A change is a share of the pair's mean."""
    valid = replies[replies["problem"].isna()]
    before = valid[valid["variant"] == unchanged][["request", "action", "arguments"]]
    pairs = valid[valid["variant"] != unchanged].merge(before, on="request", suffixes=("", "_was"))
    rows: list[tuple[str, str, bool, float | None]] = []
    for pair in pairs.to_dict("records"):
        is_same = pair["action"] == pair["action_was"]
        rows.append((pair["variant"], "the action", not is_same, None))
        for name, was in pair["arguments_was"].items() if is_same else ():
            now = pair["arguments"].get(name)
            if {type(now), type(was)} <= {int, float}:
                change = 2 * (now - was) / (abs(now) + abs(was) or 1)
                rows.append((pair["variant"], f"{pair['action']}.{name}", now != was, change))
    table = pd.DataFrame(rows, columns=["variant", "answer", "differs", "change"])
    groups = table.astype({"change": float}).groupby(["variant", "answer"], sort=False)
    found = groups.agg(
        n=("differs", "size"),
        differs=("differs", "mean"),
        change=("change", "mean"),
        error=("change", "sem"),
    ).reset_index()
    margin = found["error"] * stats.t.ppf(0.975, found["n"] - 1)
    found = found.assign(low=found["change"] - margin, high=found["change"] + margin)
    if (
        found["differs"][is_action := found["answer"] == "the action"].sum()
        == 0
        < (~is_action).sum()
    ):
        found = found[~is_action]  # there was no choice of action, as in a plan
    order = {name: at for at, name in enumerate(replies["variant"].unique())}
    found = found.sort_values("variant", key=lambda names: names.map(order), kind="stable")
    return found[_COLUMNS].set_index(["variant", "answer"])
