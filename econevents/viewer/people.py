"""One agent at one moment: a person's money, mind and words, or a business's menu and books."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from econevents.engine.errors import InputError
from econevents.engine.times import WEEK
from econevents.runs.tape import Tape
from econevents.viewer.folders import Served
from econevents.viewer.overview import records

_SHOWN = 25
# A section's title, its table, the columns that may name the agent, and those to show.
_OWN_ROWS = (
    ("Memories", "memories", ["agent"], ["text", "importance"]),
    ("Posts", "posts", ["author"], ["text", "topic", "sentiment"]),
    ("Remarks", "remarks", ["speaker"], ["text", "listeners"]),
    ("Opinions", "opinions", ["member"], ["stage", "item", "value", "reason"]),
    ("Actions", "actions", ["agent"], ["action", "target", "reason"]),
)
Sections = Iterator[tuple[str, pd.DataFrame]]


def search(run: Served, text: str) -> dict[str, Any]:
    agents = run.agents().reindex(columns=["name"]).reset_index(names="id")
    names = agents["name"].astype(object).where(agents["name"].notna(), agents["id"])
    agents["name"] = names.astype(str)
    labels = (agents["id"].astype(str) + " " + agents["name"]).str.lower()
    return {"agents": records(agents[labels.str.contains(text.lower(), regex=False)].head(20))}


def profile(run: Served, agent: str, time: int) -> dict[str, Any]:
    known = records(run.agents().reindex([agent]).drop(columns="time", errors="ignore"))[0]
    attributes = {name: value for name, value in known.items() if value is not None}
    sections = [*_trade(run, agent, time), *_money(run, agent, time), *_life(run, agent, time)]
    decisions = run.latest("decisions", time, _SHOWN, agent=[agent])
    return {
        "id": agent,
        "kind": attributes.pop("kind", agent.partition("-")[0]),
        "name": str(attributes.pop("name", agent)),
        "attributes": attributes,
        "sections": [
            {"title": title, "columns": [*rows], "rows": [[*row.values()] for row in records(rows)]}
            for title, rows in sections
            if len(rows)
        ],
        "decisions": records(
            decisions.reindex(columns=["time", "action", "arguments", "problem", "key"])[::-1]
        ),
    }


def _link(account: str) -> dict[str, str]:
    return {"id": account.split(".")[0]}


def _holdings(
    run: Served, agent: str, time: int, tables: tuple[str, str], sides: tuple[str, str, str]
) -> tuple[pd.Series, pd.DataFrame]:
    """Each of the agent's balances, and its legs so far, with what each brought in."""
    (register, moves), (out, into, amount) = tables, sides
    opening = run.rows(register, owner=[agent]).reindex(columns=["account", "opening"])
    balances = opening.drop_duplicates("account").set_index("account")["opening"]
    # A run lists its open accounts only when it stops.
    own = [*balances.index] or [
        f"{agent}.{name}" for name in ("wallet", "cash", "purse", "deposit")
    ]
    legs = run.rows(moves, None, time + 1, ending=True, **{out: own, into: own})
    legs = legs.reindex(columns=["time", out, into, amount, "kind"])
    gained, lost = (
        legs.groupby(side)[amount].sum().reindex(balances.index) for side in (into, out)
    )
    receives, pays = legs[into].isin(own), legs[out].isin(own)
    legs = legs.assign(
        net=legs[amount] * (1 * receives - pays), other=legs[out].where(receives, legs[into])
    )
    return balances + gained.fillna(0) - lost.fillna(0), legs


def _money(run: Served, agent: str, time: int) -> Sections:
    sides, unit = ("payer", "payee", "amount"), run.info.minor_units
    balances, legs = _holdings(run, agent, time, ("accounts", "transactions"), sides)
    names = [str(account).partition(".")[2] for account in balances.index]
    yield "Money", pd.DataFrame({"account": names, "balance": balances.to_numpy() / unit})
    wages = legs[(legs["kind"] == "wage") & (legs["net"] < 0)]
    pay = wages[wages["time"] > time - max(WEEK, run.info.pulse)].groupby("other")["net"].sum()
    yield (
        "Staff paid lately",
        pd.DataFrame({"worker": [*map(_link, pay.index)], "pay": -pay.to_numpy() / unit}),
    )
    books = legs.groupby("kind")["net"].sum().sort_values(ascending=False)
    yield "Books so far", (books[books != 0] / unit).rename("amount").reset_index()
    last = legs.tail(_SHOWN)[::-1]
    shown = {"amount": last["net"] / unit, "with": last["other"].map(_link)}
    yield "Transactions", last[["time", "kind"]].assign(**shown)


def _trade(run: Served, agent: str, time: int) -> Sections:
    if (prices := run.rows("price_changes", None, time + 1, business=[agent])).empty:
        return
    prices = prices.assign(price=prices["price"] / run.info.minor_units)
    stocks, _ = _holdings(run, agent, time, ("stocks", "goods"), ("giver", "taker", "quantity"))
    menu = prices.drop_duplicates("item", keep="last")[["item", "price"]]
    yield "Menu", menu.assign(stock=(agent + "." + menu["item"]).map(stocks))
    yield "Price changes", prices[prices["time"] > 0].tail(_SHOWN)[::-1][["time", "item", "price"]]


def _life(run: Served, agent: str, time: int) -> Sections:
    stress = run.rows("stress", max(0, time - max(WEEK, run.info.pulse)), time + 1, agent=[agent])
    if len(stress):
        yield (
            "Stress",
            stress.drop_duplicates("score", keep="last")[["score", "value", "reason"]].round(),
        )
    if len(spoken := run.latest("conversations", time, _SHOWN, speaker=[agent], listeners=[agent])):
        chats = [*spoken["conversation"].unique()]
        lines = run.latest("conversations", time, len(spoken), conversation=chats)[::-1]
        yield (
            "Conversations",
            lines[["time", "speaker", "text"]].assign(speaker=lines["speaker"].map(_link)),
        )
    for title, table, keys, columns in _OWN_ROWS:
        rows = run.latest(table, time, _SHOWN, **{key: [agent] for key in keys})
        yield title, rows.reindex(columns=["time", *columns])[::-1]


def call(run: Served, key: str) -> dict[str, Any]:
    """A prompt and its reply, exactly as the tape has them."""
    run.root.inside(run.path, "tape.sqlite")
    if (entry := Tape(run.path).get(key)) is None or entry.kind != "chat":
        raise InputError("The tape has no such call.")
    request = json.loads(entry.request)
    return {
        "model": entry.model,
        "messages": request["messages"],
        "tools": [tool["function"]["name"] for tool in request.get("tools", ())],
        "reply": entry.reply,
    }
