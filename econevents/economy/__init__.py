"""The parts of `town` and the news that they announce. `local` and `national` have others."""

from econevents.economy import local, national
from econevents.economy.regional.jobs import JobMarkets, Trade
from econevents.economy.town.bank import Bank
from econevents.economy.town.barter import Barter
from econevents.economy.town.business import (
    Business,
    Checkout,
    Closing,
    Customer,
    Departing,
    Opened,
    Purchase,
    Shortfall,
    Survey,
)
from econevents.economy.town.discounts import Discounts
from econevents.economy.town.entry_exit import Turnover
from econevents.economy.town.government import Government
from econevents.economy.town.households import Households, MovedIn, MovingOut, Resident
from econevents.economy.town.inner_life import InnerLife
from econevents.economy.town.labour import Labour
from econevents.economy.town.levies import Levies
from econevents.economy.town.migration import Migration
from econevents.economy.town.observations import Senses
from econevents.economy.town.orders import Orders
from econevents.economy.town.own_data import OwnData
from econevents.economy.town.owners import Owners
from econevents.economy.town.prices import PriceList
from econevents.economy.town.queues import Queues
from econevents.economy.town.routine import Routine
from econevents.economy.town.shopping import Shopping
from econevents.economy.town.shops import Shops
from econevents.economy.town.statistics import Statistics
from econevents.economy.town.stressors import Strain
from econevents.economy.town.supply import SupplyCuts
from econevents.economy.town.tourism import Tourism, Tourist
from econevents.economy.town.travel import Travel
from econevents.economy.town.word_of_mouth import WordOfMouth
from econevents.moved import moved_from

__getattr__ = moved_from(__name__)

__all__ = [
    "Bank",
    "Barter",
    "Business",
    "Checkout",
    "Closing",
    "Customer",
    "Departing",
    "Discounts",
    "Government",
    "Households",
    "InnerLife",
    "JobMarkets",
    "Labour",
    "Levies",
    "Migration",
    "MovedIn",
    "MovingOut",
    "Opened",
    "Orders",
    "OwnData",
    "Owners",
    "PriceList",
    "Purchase",
    "Queues",
    "Resident",
    "Routine",
    "Senses",
    "Shopping",
    "Shops",
    "Shortfall",
    "Statistics",
    "Strain",
    "SupplyCuts",
    "Survey",
    "Tourism",
    "Tourist",
    "Trade",
    "Travel",
    "Turnover",
    "WordOfMouth",
    "local",
    "national",
]
