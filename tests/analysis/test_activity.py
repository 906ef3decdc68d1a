import math

import numpy as np
import pandas as pd
import pytest

import econevents as ee
from econevents import DAY, HOUR, InputError
from econevents.analysis import Activity

COLUMNS = {
    "transactions": "time posting payer payee amount kind",
    "goods": "time posting giver taker quantity kind good",
    "accounts": "account owner",
    "stocks": "account owner",
    "price_changes": "time business item price",
    "trips": "time agent distance_m",
    "rides": "time agent mode distance_m fare",
    "follows": "time follower followed following",
    "stress": "time agent score value",
    "posts": "time author topic sentiment text origin",
}
METHODS = [name for name in vars(Activity) if not name.startswith("_")]


class Tables:
    def __init__(self, time=0, **rows):
        self.time = time
        self.frames = {n: pd.DataFrame(r, columns=COLUMNS[n].split()) for n, r in rows.items()}
        if "posts" in rows:
            self.frames["posts"] = self.frames["posts"].assign(post="post", about="shop")

    def table(self, name):
        return self.frames[name]


def activity(time=0, **rows):
    return Activity(Tables(time, **rows))


def shopping(orders, time=0):
    """Orders of (time, buyer, {item: quantity}), at 2.50 a unit and VAT."""
    goods, legs = [], []
    for posting, (second, buyer, items) in enumerate(orders):
        for item, units in items.items():
            goods.append((second, posting, "shelf", "used", units, "sale", item))
            legs.append((second, posting, f"{buyer}.wallet", "till", 250 * units, "purchase"))
            legs.append((second, posting, f"{buyer}.wallet", "treasury", 7, "vat"))
    wallets = [(f"{buyer}.wallet", buyer) for _, buyer, _ in orders]
    return activity(
        time, goods=goods, transactions=legs, accounts=wallets, stocks=[("shelf", "shop")]
    )


def rows(table):
    return table.to_numpy().tolist()


def written(texts):
    return activity(posts=[(0, "a", "claimed", 1.0, text, "model") for text in texts])


def test_sales_are_net_of_vat_with_zeros_for_quiet_days():
    sold = shopping([(5, "a", {"tea": 2, "bun": 1}), (2 * DAY, "b", {"tea": 4})], 3 * DAY).sales()
    assert rows(sold[sold["item"] == "tea"]) == [
        [0, "shop", "tea", 2, 5],
        [DAY, "shop", "tea", 0, 0],
        [2 * DAY, "shop", "tea", 4, 10],
    ]
    assert sold["revenue"][sold["item"] == "bun"].tolist() == [2.5, 0, 0]


def test_a_town_adds_up_to_its_own_books_as_it_runs_on():
    sim = ee.Simulation("town", map="generated", residents=30).run("10h")
    live = Activity(sim)
    assert live.sales()["revenue"].sum() == pytest.approx(sim.metrics["revenue"])
    assert len(live.baskets())
    sim.run("1d")
    takings = sim.table("agents").set_index("agent")["sales"]
    by_shop = live.sales("6h").groupby("business")["revenue"].sum()
    assert by_shop.to_dict() == pytest.approx(takings[takings > 0].to_dict())
    assert live.distance()["distance_m"].sum() == pytest.approx(
        sim.table("trips")["distance_m"].sum()
    )
    for path in (sim.path, str(sim.path)):
        pd.testing.assert_frame_equal(Activity(path).sales(), live.sales())
    with pytest.raises(InputError, match="needs the table 'posts'"):
        live.topics()


def test_prices_are_in_the_main_unit_and_relative_to_the_first():
    run = Tables(price_changes=[(0, "s", "tea", 500), (9, "s", "tea", 1), (9, "s", "tea", 300)])
    assert rows(Activity(run).prices()) == [[0, "s", "tea", 5, 1], [9, "s", "tea", 3, 0.6]]
    run.minor_units = 1
    assert Activity(run).prices()["price"].tolist() == [500, 300]


def test_distance_counts_each_trip_once_when_rides_begin_midway():
    trips = [(1, "a", 100), (2, "a", 0), (50, "a", 900), (60, "a", 30)]
    rides = [(50, "a", "bus", 900, 150), (60, "a", "walk", 30, 0)]
    assert rows(activity(trips=trips, rides=rides).distance()) == [
        [0, "a", "bus", 1, 900, 1.5],
        [0, "a", "walk", 2, 130, 0],
    ]


def test_followers_are_counted_at_each_time_and_at_the_end():
    follows = [(0, "a", "c", True), (0, "b", "c", True), (1, "b", "c", True)]
    follows += [(DAY + 1, "a", "c", False), (DAY + 1, "c", "a", False)]
    counts = activity(DAY + HOUR, follows=follows).followers().set_index(["agent", "time"])
    assert counts.loc["c", "followers"].to_dict() == {0: 2, DAY: 2, DAY + HOUR: 1}
    assert counts.loc["a", "following"].tolist() == [1, 1, 0]
    assert counts.loc["a", "followers"].tolist() == [0, 0, 0]


def test_stress_is_averaged_within_agents_first():
    readings = [(0, "a", "hunger", 0), (HOUR, "a", "hunger", 20), (0, "b", "hunger", 60)]
    assert rows(activity(stress=readings).stress()) == [[0, "hunger", 2, 35, 15, 55]]


def test_only_agents_own_posts_count_unless_others_are_asked_for():
    posts = [(0, "a", "pizza", 0.5, "awful", "rule"), (1, "b", "work", -0.1, "", "rule")]
    posts += [(2, "s", "pizza", 1, "", origin) for origin in ("promotion", "rumour", "seeded")]
    talk = activity(2 * DAY, posts=posts)
    first, second = rows(talk.sentiment())
    assert first == pytest.approx([0, 2, 0.2, math.sqrt(0.18)])
    assert second == pytest.approx([DAY, 0, math.nan, math.nan], nan_ok=True)
    assert rows(talk.topics().iloc[:2, :5]) == [
        [0, "pizza", 1, 0.5, 0.5],
        [0, "work", 1, 0.5, -0.1],
    ]
    assert rows(talk.posts()[["author", "about", "sentiment"]]) == [
        ["a", "shop", 0.5],
        ["b", "shop", -0.1],
    ]
    assert talk.topics(origins=["promotion"])["posts"].tolist() == [1, 0]


def test_a_models_sentiment_comes_from_its_text():
    texts = {"I love this wonderful pizza": 1, "A horrible, awful queue": -1, "पोखरा": 0, None: 0}
    for text, sign in texts.items():
        assert np.sign(written([text]).sentiment()["sentiment"].item()) == sign


def test_a_models_topics_come_from_its_text():
    texts = [f"The pizza has cheese and a {word} crust" for word in ("thin", "hot", "burnt")] * 2
    texts += [f"My bus was late in {word} traffic" for word in ("slow", "heavy")] * 2
    found = written([*texts, "it is 42"]).topics(most=2)
    assert rows(found[["topic", "posts"]]) == [
        ["bus, late, traffic", 4],
        ["cheese, crust, pizza", 6],
        ["other", 1],
    ]


@pytest.mark.parametrize(
    ("texts", "topic"), [(["", "the", "🍕"], "other"), (["Pizza!"], "pizza"), (["tea"] * 9, "tea")]
)
def test_topics_of_very_little_text(texts, topic):
    assert rows(written(texts).topics()[["topic", "posts"]]) == [[topic, len(texts)]]


def test_three_kinds_of_basket_are_found_and_are_stable():
    luck, orders = np.random.default_rng(1), []
    for item, size in (("rice", 32), ("tea", 30), ("bun", 28)):
        for number in range(size):
            extras = dict(zip(("salt", "oil"), luck.integers(1, 4, 2).tolist(), strict=True))
            orders.append((0, f"{item}-{number}", {item: int(luck.integers(6, 10)), **extras}))
    shop = shopping(orders)
    tried = shop.basket_stability()
    assert rows(tried[tried["chosen"]]) == [[3, 1, 0, True]]
    found = shop.baskets().groupby("cluster")
    assert found.size().to_dict() == {1: 32, 2: 30, 3: 28}
    assert found.mean().idxmax(axis=1).tolist() == ["rice", "tea", "bun"]
    assert shop.baskets(2).groupby("cluster").ngroups == 2
    pd.testing.assert_frame_equal(shopping(orders).basket_stability(), tried)


def test_baskets_without_kinds_are_not_stable():
    counts = np.random.default_rng(2).poisson(5, (150, 10)) + 1
    orders = [(0, f"a{n}", dict(zip("abcdefghij", r, strict=True))) for n, r in enumerate(counts)]
    assert shopping(orders).basket_stability()["stability"].max() < 0.6


@pytest.mark.parametrize("buyers", [1, 30])
def test_identical_baskets_are_one_cluster(buyers):
    shop = shopping([(0, f"a{number}", {"tea": 1}) for number in range(buyers)])
    assert shop.basket_stability().empty
    assert shop.baskets().groupby("cluster").size().to_dict() == {1: buyers}
    with pytest.raises(InputError, match="clusters=2 exceeds"):
        shop.baskets(2)


def test_a_last_part_of_a_day_makes_no_basket():
    orders = [(0, "a", {"tea": 1}), (9, "a", {"tea": 2}), (DAY, "a", {"tea": 1})]
    assert rows(shopping(orders, DAY + HOUR).baskets().reset_index()) == [[0, "a", 1, 3]]


def test_burstiness_of_clockwork_chance_and_a_burst():
    times = {
        "burst": [*range(9), 10**8],
        "chance": np.random.default_rng(3).exponential(HOUR, 5000).cumsum().astype(int),
        "clock": range(0, 1000, 100),
        "rare": [1, 5, 5, 5, 70],
    }
    trips = [(time, agent, 1) for agent, each in times.items() for time in each]
    found = activity(trips=trips).burstiness("trips").set_index("agent")
    assert found["burstiness"].tolist() == pytest.approx(
        [1, 0, -1, math.nan], abs=0.03, nan_ok=True
    )
    assert found.loc["clock", "mean_gap_s"] == 100


@pytest.mark.parametrize("method", [name for name in METHODS if name != "social_accounts"])
def test_empty_tables_give_no_rows_and_missing_ones_an_error(method):
    assert getattr(activity(**{name: [] for name in COLUMNS}), method)().empty
    with pytest.raises(InputError, match="which the run lacks"):
        getattr(activity(), method)()


def test_bad_input_is_named():
    shop = shopping([(0, "a", {"tea": 1})], 365 * DAY)
    other = Tables(stress=[])
    other.frames["stress"] = pd.DataFrame({"time": [0], "pascals": [1]})
    for call, message in [
        (lambda: Activity(3), "not 'int'"),
        (lambda: Activity("nowhere"), "no run folder"),
        (lambda: shop.sales("daily"), "is not a time"),
        (lambda: shop.sales("0"), "no length of time"),
        (lambda: shop.sales("1s"), "Choose a longer period"),
        (shop.social_accounts, "declares ee.roles.social_accounts"),
        (lambda: shop.baskets(0), "clusters=0"),
        (lambda: shop.baskets(seed=-1), "seed=-1"),
        (lambda: shop.burstiness("post"), "Did you mean 'posts'"),
        (lambda: written(["tea"]).topics(most=0), "most=0"),
        (lambda: written(["tea"]).sentiment(origins=["rumor"]), "Did you mean 'rumour'"),
        (Activity(other).stress, "lacks agent, score, value"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
