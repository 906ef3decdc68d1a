"""The parts of a town whose money goes round. docs/local.md describes the model."""

from econevents.economy.local.accounts import TownAccounts
from econevents.economy.local.agents import Firm, Household, Shop, Visitor
from econevents.economy.local.books import Books, BooksClosed
from econevents.economy.local.budgets import Budgets
from econevents.economy.local.businesses import Businesses
from econevents.economy.local.choice import Choice
from econevents.economy.local.controls import Controls
from econevents.economy.local.council import Council
from econevents.economy.local.errands import Errands
from econevents.economy.local.investment import Investment
from econevents.economy.local.markets import Markets
from econevents.economy.local.plans import Plans
from econevents.economy.local.residents import Residents
from econevents.economy.local.rhythms import Rhythms
from econevents.economy.local.steady_state import SteadyState
from econevents.economy.local.structure import Structure
from econevents.economy.local.supply import Supply
from econevents.economy.local.taxes import Taxes
from econevents.economy.local.transfers import Transfers
from econevents.economy.local.visitors import Visitors
from econevents.economy.local.work import Work

__all__ = [
    "Books",
    "BooksClosed",
    "Budgets",
    "Businesses",
    "Choice",
    "Controls",
    "Council",
    "Errands",
    "Firm",
    "Household",
    "Investment",
    "Markets",
    "Plans",
    "Residents",
    "Rhythms",
    "Shop",
    "SteadyState",
    "Structure",
    "Supply",
    "Taxes",
    "TownAccounts",
    "Transfers",
    "Visitor",
    "Visitors",
    "Work",
]
