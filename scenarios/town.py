"""Residents, tourists and businesses on any map, with prices and wages that adapt."""

import econevents as ee
from econevents import economy, minds, society
from econevents.geography import Streets

scenario = ee.Scenario(
    # The place, and what can be done in it.
    Streets,
    economy.OwnData,
    economy.PriceList,
    economy.Households,
    economy.Shops,
    economy.Turnover,
    economy.Labour,
    economy.Bank,
    # The rules by which people decide.
    economy.Shopping,
    economy.Owners,
    economy.Routine,
    economy.Tourism,
    economy.Government,
    # Inner and social life, for rules and for language models alike.
    minds.Minds,
    minds.Memories,
    minds.Persona,
    minds.Sentiment,
    economy.Senses,
    economy.InnerLife,
    society.Conversations,
    society.SmallTalk,
    economy.Statistics,
    name="town",
    measure_every="1d",
)
