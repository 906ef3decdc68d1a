"""The report's section on what was sold, at what prices, and in what baskets."""

import pandas as pd

from econevents.analysis import Activity
from econevents.analysis.baskets import MOST_FITTED, RESAMPLES
from econevents.engine.times import DAY
from econevents.reports.arms import names_of
from econevents.reports.blocks import Card, Cards, Cell, Section, Table
from econevents.reports.sellers import seller_noun
from econevents.reports.timelines import MOST_LINES, Timeline, rows_of
from econevents.reports.words import count, decimals, heading, money_unit, number, percent
from econevents.runs.conventions import SELLER_COLUMN
from econevents.runs.reading import Run

_LISTED = 10
_STABLE = 0.8
_LONG_RUN = 28 * DAY


def trade_section(run: Run, activity: Activity) -> Section | None:
    timeline, unit, names = Timeline(run), money_unit(run.info), names_of(run)
    if (sales := rows_of(lambda: activity.sales(timeline.every))).empty:
        return None
    roles = run.roles
    noun, notes = (
        seller_noun(roles),
        dict.fromkeys(role.note for role in roles.sellers if role.note),
    )
    by_seller = timeline.totals(sales, SELLER_COLUMN, "revenue").rename(columns=_distinct(names))
    by_item = timeline.totals(sales, "item", "revenue")
    rate = f"{unit} {timeline.per}"
    cards = [
        timeline.steps("Sales by item", by_item, rate, _leading(by_item, sales["item"])),
        timeline.steps(
            f"Sales by {noun}", by_seller, rate, _leading(by_seller, sales[SELLER_COLUMN])
        ),
    ]
    lead = ", ".join(["This run's sales", f"in {unit}", *notes]) + "."
    if not (prices := rows_of(activity.prices)).empty:
        if (prices["relative"].dropna() != 1).any():
            cards.append(_prices(timeline, prices))
        else:
            lead += " No price changed."
    tables = [_best_sellers(sales, names, noun)]
    # Loading scikit-learn would add a third to the time of a short, plain report.
    has_goods = any(role.goods for role in roles.sellers)
    has_baskets = has_goods and sales["item"].nunique() > 1 and run.info.pulse <= DAY
    if has_baskets and (roles.tables_for("posts") or run.info.time >= _LONG_RUN):
        tables += _baskets(activity)
    return Section("Trade", lead, [Cards(cards), *tables])


def _distinct(names: dict[str, str]) -> dict[str, str]:
    """Branches of a chain share a name, so they are numbered."""
    shared = pd.Series(names, dtype=object)
    repeat = shared.groupby(shared).cumcount()
    return {id_: f"{n} ({repeat[id_] + 1})" if repeat[id_] else n for id_, n in names.items()}


def _leading(shown: pd.DataFrame, everything: pd.Series) -> str:
    total = everything.nunique()
    return f"The {shown.shape[1]} of {total:,} that took most." if total > shown.shape[1] else ""


def _prices(timeline: Timeline, prices: pd.DataFrame) -> Card:
    offers = prices.groupby([SELLER_COLUMN, "item"])["relative"]
    moved = (prices["relative"] - 1).abs().groupby(prices["item"]).max()
    moved = moved[moved > 0]
    changed = prices[offers.transform("nunique") > 1]
    paths = {
        item: changed[changed["item"] == item]
        .pivot(index="time", columns=SELLER_COLUMN, values="relative")
        .ffill()
        .mean(axis=1)
        for item in moved.nlargest(MOST_LINES).index
    }
    caption = "The mean over the sellers that changed the item's price."
    if len(paths) < len(moved):
        caption += f" Of {len(moved):,} items, these {len(paths)} moved furthest."
    return timeline.levels("Prices", 100 * pd.DataFrame(paths), "first price = 100", caption)


def _best_sellers(sales: pd.DataFrame, names: dict[str, str], noun: str) -> Table:
    sums = sales.groupby([SELLER_COLUMN, "item"], as_index=False)[["quantity", "revenue"]].sum()
    shown = sums.nlargest(_LISTED, "revenue")
    places, top = decimals(shown["revenue"]), shown["revenue"].max() or 1
    rows: list[list[Cell | str]] = [
        [names.get(seller, seller), item, f"{sold:,}", Cell(number(took, places), bar=took / top)]
        for seller, item, sold, took in shown.itertuples(index=False)
    ]
    note = ""
    if len(shown) < len(sums):
        share = percent(shown["revenue"].sum(), sums["revenue"].sum())
        note = f"Of {len(sums):,} pairs of {noun} and item, these {len(shown)} took {share}."
    return Table(
        "Best sellers", [heading(noun), "Item", "Sold", "Revenue"], rows, note, text_columns=2
    )


def _baskets(activity: Activity) -> list[Table]:
    if (tried := activity.basket_stability()).empty:
        return []
    baskets = activity.baskets()
    rows: list[list[Cell | str]] = []
    for cluster, members in baskets.groupby(level="cluster"):
        leading = members.mean().nlargest(4)
        leading = leading[leading >= 0.05 * leading.max()]
        contents = ", ".join(f"{item} ({mean:.2f})" for item, mean in leading.items())
        share = Cell(f"{len(members):,}", percent(len(members), len(baskets)))
        rows.append([str(cluster), heading(contents), share])
    scores = ", ".join(
        f"{s:.2f} with {k}" for k, s in tried[["clusters", "stability"]].itertuples(index=False)
    )
    note = (
        "A basket is what one buyer bought in one day. The number of k-means clusters is the most "
        f"stable one: over {RESAMPLES} resamples, the adjusted Rand index is {scores} clusters."
    )
    if tried["stability"].max() < _STABLE:
        note += f" None reaches {_STABLE}, so read little into these clusters."
    if len(baskets) > MOST_FITTED:
        note += f" They were fitted to a sample of {count(MOST_FITTED, 'basket')}."
    columns = ["Cluster", "Main items (mean quantity)", "Baskets"]
    return [Table("Daily baskets", columns, rows, note, text_columns=2)]
