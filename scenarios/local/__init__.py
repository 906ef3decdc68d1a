"""A whole town whose money goes round: firms buy from firms, and pay the people who live there."""

import econevents as ee
from econevents import economy, minds
from econevents.economy import local
from econevents.geography import Streets

from .studies import STUDIES

scenario = ee.Scenario(
    # The place, its data, and who is in it.
    Streets,
    economy.OwnData,
    economy.PriceList,
    local.Structure,
    local.Businesses,
    local.Residents,
    local.Rhythms,
    local.Choice,
    local.SteadyState,
    # A day, in order: demand from outside and from households, and then firms' books.
    local.Markets,
    local.Council,
    local.Visitors,
    local.Budgets,
    local.Errands,
    local.Work,
    local.Books,
    local.Supply,
    local.Investment,
    # Policies, and results.
    local.Transfers,
    local.Taxes,
    local.Controls,
    local.TownAccounts,
    # For a language model, or its stand-in.
    minds.Minds,
    minds.Memories,
    minds.Persona,
    minds.Sentiment,
    local.Plans,
    name="local",
    plans=True,
    measure_every="1d",
    studies=STUDIES,
)
