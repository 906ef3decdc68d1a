"""The parts of a national economy, for monthly pulses."""

from econevents.economy.national.accounts import NationalAccounts
from econevents.economy.national.agents import Firm, Household
from econevents.economy.national.banking import Banking
from econevents.economy.national.border import Border
from econevents.economy.national.briefings import Briefings
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.cycle import BusinessCycle
from econevents.economy.national.exchange_rate import ExchangeRate
from econevents.economy.national.expectations import Expectations
from econevents.economy.national.firm_rules import FirmRules
from econevents.economy.national.firms import Firms
from econevents.economy.national.goods import GoodsMarket
from econevents.economy.national.habits import Habits
from econevents.economy.national.household_rules import HouseholdRules
from econevents.economy.national.jobs import JobMarket
from econevents.economy.national.labour_hoarding import LabourHoarding
from econevents.economy.national.moments import cycle_moments
from econevents.economy.national.neural import NeuralPolicy
from econevents.economy.national.people import People
from econevents.economy.national.remittances import Remittances
from econevents.economy.national.side_work import SideWork
from econevents.economy.national.taxes import IncomeTax

__all__ = [
    "Banking",
    "Border",
    "Briefings",
    "BusinessCycle",
    "CentralBank",
    "ExchangeRate",
    "Expectations",
    "Firm",
    "FirmRules",
    "Firms",
    "GoodsMarket",
    "Habits",
    "Household",
    "HouseholdRules",
    "IncomeTax",
    "JobMarket",
    "LabourHoarding",
    "NationalAccounts",
    "NeuralPolicy",
    "People",
    "Remittances",
    "SideWork",
    "cycle_moments",
]
