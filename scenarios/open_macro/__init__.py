"""A national economy with business cycles and a border, fitted to the United States of 1959-89.

It is `macro`, with more parts and other settings. Seven parameters are fitted to the moments of
unemployment, growth and inflation, and seven were set by trial. docs/open-macro.md names them.
It begins with a boom, so let it run for 15 years before you fork or measure.
"""

import econevents as ee
from econevents.economy import national

from .studies import STUDIES

scenario = ee.Scenario(
    *ee.load("macro").parts,
    national.NeuralPolicy,
    # What turns firms' and households' own luck into cycles. No shock hits them all.
    national.Habits,
    national.LabourHoarding,
    national.Expectations,
    # The border.
    national.ExchangeRate,
    national.Border,
    national.Remittances,
    national.SideWork,
    national.BusinessCycle,
    name="open_macro",
    studies=STUDIES,
    pulse="1mo",
    reflect_every="3mo",
    memory_half_life="1y",
    households=200,
    # The United States' means.
    inflation_target=0.048,
    world_inflation=0.048,
    natural_unemployment=0.06,
    # Set by trial, with the fitted moments in view.
    credit_limit=0.4,
    investment_speed=0.003,
    productivity_shock=0.008,
    wage_step=0.012,
    # The fit's medians. The new parts have theirs as defaults.
    buffer_adjustment=0.22,
    price_step=0.037,
    sentiment_persistence=0.88,
    separation_rate=0.035,
)
