"""Lakeside, Pokhara: 100 residents, every mapped business, fixed pay and menus that rarely move.

The settings are our reading of Regmi, Pudasaini and Pun, "But How Would AI Agents Run a Town's
Economy?" (2026). docs/town.md says which come from the paper.
"""

import econevents as ee

from .studies import STUDIES

READING = "Our reading of Regmi, Pudasaini and Pun (2026)"

scenario = ee.load("town").extend(
    name="pokhara",
    studies=STUDIES,
    map="pokhara",
    currency="NPR",
    residents=100,
    arrivals_per_hour=2,
    tourist_elasticity=ee.param(0, source=READING),
    rules="sticky",
    keep_all_businesses=True,
    rent=ee.param(0, source=READING),
    vat_use="keep",
)
