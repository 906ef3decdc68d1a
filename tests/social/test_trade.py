"""Orders, barter, levies, discounts, supply cuts, travel and queues."""

from math import isnan

import pytest
from econevents_scenarios.pokhara.measures import margins

import econevents as ee
from econevents.economy import Barter, Business, Households, Orders, Queues, Resident, Shops, Travel
from econevents.geography import Streets


def grocer(world, stock):
    """An open grocer, and an item of which it has so many."""
    when = world.part(Streets).time_of_week()
    shop = next(b for b in world.agents(Business) if b.category == "grocery" and b.open_at(when))
    item, offer = next(iter(shop.menu.items()))
    used = world.part(Shops).sources[item][1]
    assert world.post([(offer.stock, used, offer.stock.balance - stock, "waste")])
    world.part(Orders).pending.clear()
    return shop, item, offer


def nothing_is_negative(world):
    world._ledger.check()
    return all(a.balance >= 0 for a in world._ledger.accounts() if not a.outside)


def test_of_two_orders_for_the_last_unit_the_older_is_filled(noon):
    shop, item, offer = grocer(noon, 1)
    first, second = noon.agents(Resident)[:2]
    cash, orders = second.wallet.balance, noon.part(Orders)
    assert orders.order(first, shop, item, 1, 100)
    assert orders.order(second, shop, item, 1, 100)
    orders.pulse(noon)
    assert [order.buyer for order in orders.pending] == [second]
    assert orders.fill_order(shop, second, item, 1).reason == "out_of_stock"
    assert (offer.stock.balance, second.wallet.balance) == (0, cash)
    assert nothing_is_negative(noon)


def test_an_order_is_filled_in_part_at_the_price_of_the_moment_and_never_above_its_limit(noon):
    shop, item, _ = grocer(noon, 3)
    buyer, orders, shops = noon.agents(Resident)[0], noon.part(Orders), noon.part(Shops)
    cash, meals = buyer.wallet.balance, buyer.pantry.balance
    orders.order(buyer, shop, item, 5, max_price=4)
    shops.set_price(shop, item, 4.01)
    assert orders.fill_order(shop, buyer, item, 1).reason == "above_limit"
    shops.set_price(shop, item, 3.5)
    assert orders.fill_order(shop, buyer, item, 6).reason == "bad_quantity"
    orders.pulse(noon)
    assert (orders.pending[0].left, buyer.pantry.balance) == (2, meals + 3)
    assert buyer.wallet.balance == cash - 3 * 350
    assert nothing_is_negative(noon)


def test_a_buyer_who_has_since_spent_the_money_gets_nothing(noon):
    shop, item, offer = grocer(noon, 3)
    buyer, other = noon.agents(Resident)[:2]
    noon.part(Orders).order(buyer, shop, item, 2, 100)
    noon.pay(buyer.wallet, other.wallet, buyer.wallet.balance)
    assert noon.part(Orders).fill_order(shop, buyer, item, 2).reason == "insufficient_funds"
    assert offer.stock.balance == 3
    assert nothing_is_negative(noon)


def test_orders_and_offers_expire(social):
    class Hopeful(ee.Part):
        def build(self, world):
            one, other = world.agents(Resident)[:2]
            shop = world.agents(Business)[0]
            world.part(Orders).order(one, shop, next(iter(shop.menu)), 2, 0.01, hours=13)
            world.part(Barter).offer_barter(one, other, "meal", 1, "clothing", 1, hours=2)

    sim = social(Hopeful).run("1h").fork().run("14h")
    ended = [sim.table(name).query("event == 'expired'") for name in ("orders", "barters")]
    assert [[*each["time"]] for each in ended] == [[13 * ee.HOUR], [2 * ee.HOUR]]


def test_a_barter_moves_both_sides_goods_or_neithers(noon):
    barter, shops = noon.part(Barter), noon.part(Shops)
    one, other, third = sorted(noon.agents(Resident), key=lambda r: -r.pantry.balance)[:3]
    when = noon.part(Streets).time_of_week()
    shop = next(b for b in noon.agents(Business) if b.category == "shop" and b.open_at(when))
    assert shops.sell(shop, "clothing", 1, one, one.wallet)
    coats = barter.belongings[one]["clothing"].balance
    meals = [each.pantry.balance for each in (one, other, third)]
    for taker in (other, third):
        assert barter.offer_barter(one, taker, "clothing", coats, "meal", 2)
    assert barter.accept_barter(other, one)
    assert barter.accept_barter(other, one).reason == "no_such_offer"
    assert barter.accept_barter(third, one).reason == "out_of_stock"
    assert [e.pantry.balance for e in (one, other, third)] == [meals[0] + 2, meals[1] - 2, meals[2]]
    assert barter.belongings[one]["clothing"].balance == 0
    assert nothing_is_negative(noon)


def test_by_rule_the_hungry_swap_a_belonging_for_meals(morning):
    sim = morning.fork().run("3d19h")
    world, owners = sim.world, [*sim.world.part(Barter).belongings]
    for each in owners:
        assert world.post(
            [(each.pantry, world.part(Households).eaten, each.pantry.balance, "loss")]
        )
    swaps = sim.run("3d20h").table("barters").query("event == 'accepted'")
    assert set() < {*swaps["giver"]} <= {each.id for each in owners}
    assert sim.verify()


def test_a_supply_cut_rations_deliveries_while_it_lasts(morning):
    def delivered(*do):
        goods = morning.fork(do=do).run("9d").table("goods")
        goods = goods.query("kind == 'delivery' and good.str.contains(' and ')")
        return [
            goods["quantity"][goods["time"].between(a * ee.DAY, b * ee.DAY)].sum()
            for a, b in ((2, 6), (6, 9))
        ]

    usual, cut = delivered(), delivered("cut_supply(0.9)@2d..6d")
    assert 0 < cut[0] < usual[0] / 2
    assert cut[1] > usual[1]
    assert delivered("cut_supply(0.0001)") == usual


def test_taxes_and_subsidies_are_legs_of_the_sale(morning):
    do = ["consumption_tax={'fresh pizza': 0.5}", "subsidy={'grocery': 0.25}"]
    sim = morning.fork(do=do).run("3d")
    sales = sim.table("transactions").pivot_table("amount", "posting", "kind", aggfunc="sum")
    for kind, rate in (("consumption tax", 0.5), ("subsidy", 0.25)):
        some = sales.dropna(subset=kind)
        assert len(some) > 3
        assert (some[kind] - rate * (some["purchase"] + some["vat"])).abs().max() <= 0.5
    assert sim.verify()


def test_a_discount_lasts_as_long_as_it_says_and_the_default_run_holds_the_sale(social):
    prices = social(sale_discount=0.4, sale_hours=(5, 30)).run("2d").table("price_changes")
    (_, usual), *sale = prices.query("item == 'fresh pizza'")[["time", "price"]].to_numpy().tolist()
    assert sale == [[5 * ee.HOUR, round(0.6 * usual)], [30 * ee.HOUR, usual]]


@pytest.mark.parametrize(
    ("do", "message"),
    [
        ("discount(0.2, on='piza')", "pizza"),
        ("discount(0.2, business='Nobody')", "business"),
        ("subsidy={'grocer': 0.1}", "grocery"),
        ("promote('Nobody', 'Hello')", "name or id"),
        ("travel_modes={'tram': {'sped': 3}}", "travel_modes"),
    ],
)
def test_a_slip_is_refused_before_the_run(morning, do, message):
    with pytest.raises(ee.InputError, match=message):
        morning.fork(do=do)


def test_a_ride_is_faster_and_paid_for_and_the_penniless_walk(noon):
    streets, travel = noon.part(Streets), noon.part(Travel)
    rider, walker = [r for r in noon.agents(Resident) if r.busy_until <= noon.now][:2]
    noon.pay(walker.wallet, rider.wallet, walker.wallet.balance)
    cash, place = rider.wallet.balance, noon.agents(Business)[0]
    for who, speed in ((rider, 8), (walker, 1.3)):
        assert travel.travel_by(who, "taxi")
        distance_m = streets.router.distance_m(who.node, place.node)
        streets.go(who, place)
        assert who.busy_until - noon.now == pytest.approx(distance_m / speed, abs=1)
        if who is rider:
            assert cash - who.wallet.balance == round(1600 * (0.3 + 0.12 * distance_m / 1000))


def test_a_queue_serves_in_turn(noon):
    shop, item, _ = grocer(noon, 3)
    shop.workers, shop.load, noon.part(Queues).free_at[shop] = 1, 0, 0
    buyers = [r for r in noon.agents(Resident) if r.busy_until <= noon.now][:3]
    for buyer in buyers:
        buyer.node = shop.node
        assert noon.part(Shops).buy(buyer, shop, item)
    assert [buyer.busy_until - noon.now for buyer in buyers] == [300, 600, 900]


def test_revenue_for_each_business_is_unknown_before_any_trade(social):
    night = social().run("1h")
    assert isnan(margins(night, night)["revenue_each"])
