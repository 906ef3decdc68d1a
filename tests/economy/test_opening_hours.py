"""Nothing is sold outside opening hours, or by a business that has closed down."""

import pytest

import econevents as ee
from econevents.economy import Business, Resident, Shops, Turnover
from econevents.geography import Streets


def shop_of(sim):
    """One that opens on the first two days, and not around the clock."""
    shops = [b for b in sim.world.agents(Business) if b.category == "shop"]
    return next(b for b in shops if len(b.place.hours) == 7 and b.place.hours[0][0] > 0)


def try_to_buy(sim):
    """Why a purchase is refused, and how many units leave the shelf."""
    shop, buyer = shop_of(sim), max(sim.world.agents(Resident), key=lambda r: r.wallet.balance)
    item, offer = min(shop.menu.items(), key=lambda pair: pair[1].price)
    stock, cash = offer.stock.balance, buyer.wallet.balance
    result = sim.world.part(Shops).sell(shop, item, 1, buyer, buyer.wallet)
    sold = stock - offer.stock.balance
    assert cash - buyer.wallet.balance == sold * offer.price
    return result.reason, sold


@pytest.fixture
def town():
    return ee.Simulation("town", map="generated", residents=10, arrivals_per_hour=0)


def test_a_shop_sells_from_the_second_it_opens_until_the_second_it_shuts(town):
    monday = -town.world.part(Streets).time_of_week()
    opens, shuts = next(span for span in shop_of(town).place.hours if monday + span[0] > ee.DAY)
    assert try_to_buy(town.run(monday + opens - 1)) == ("closed", 0)
    assert try_to_buy(town.run(monday + opens)) == (None, 1)
    assert try_to_buy(town.run(monday + shuts - 1)) == (None, 1)
    assert try_to_buy(town.run(monday + shuts)) == ("closed", 0)


def test_a_shop_does_not_sell_after_its_last_hours_of_the_week(town):
    last = shop_of(town).place.hours[-1][1] - town.world.part(Streets).time_of_week()
    assert try_to_buy(town.run(last)) == ("closed", 0)


def test_a_shop_that_has_closed_down_does_not_sell_in_its_old_hours(town):
    assert try_to_buy(town.run("12h")) == (None, 1)
    town.world.part(Turnover).close_down(shop_of(town))
    assert try_to_buy(town) == ("closed", 0)
