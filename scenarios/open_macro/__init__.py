"""A national economy with business cycles and a border, fitted to the United States of 1959-89.

It is `macro`, with more parts and other settings. Seven parameters are fitted to the moments of
unemployment, growth and inflation, and seven were set by trial. `econevents list` names them.
It begins with a boom, so let it run for 15 years before you fork or measure.
"""

import econevents as ee
from econevents.economy import national

from .studies import STUDIES

MEAN = "About the United States' mean, 1959-89"
FITTED = "Fitted to the United States, 1959-89"
BY_TRIAL = "Set by trial, with the United States' moments of 1959-89 in view"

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
    households=ee.param(200, source=BY_TRIAL),
    credit_limit=ee.param(0.4, source=BY_TRIAL),
    investment_speed=ee.param(0.003, source=BY_TRIAL),
    productivity_shock=ee.param(0.008, source=BY_TRIAL),
    wage_step=ee.param(0.012, source=BY_TRIAL),
    inflation_target=ee.param(0.048, source=MEAN),
    world_inflation=ee.param(0.048, source=MEAN),
    natural_unemployment=ee.param(0.06, source=MEAN),
    # The fit's medians and intervals. The new parts have theirs as defaults.
    buffer_adjustment=ee.param(0.22, source=FITTED, plausible=(0.13, 0.34)),
    price_step=ee.param(0.037, source=FITTED, plausible=(0.021, 0.065)),
    sentiment_persistence=ee.param(0.88, source=FITTED, plausible=(0.8, 0.94)),
    separation_rate=ee.param(0.035, source=FITTED, plausible=(0.026, 0.044)),
)
