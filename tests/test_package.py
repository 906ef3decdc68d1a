"""Released names stay, so adding one is a decision."""

import configparser
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PUBLIC = {
    "econevents": """
        DAY HOUR LLM Account Accounts Added Agent Arm CheckError Checkpoint Crowd Effect Event File
        InputError
        ParameterChanged Part Refused Removing Result Scenario ScenarioError Series
        Simulation StoppedError
        Study Table World action derived effect fit flow grid intervention load metric needs
        observation
        on outcome param record refuse replaces resize roles run_study seconds step
    """,
    "econevents.economy": """
        Bank Barter Business Checkout Closing Customer Departing Discounts Government Households
        InnerLife JobMarkets Labour Levies Migration MovedIn MovingOut Opened Orders OwnData Owners
        PriceList Purchase
        Queues Resident Routine Senses Shopping Shops Shortfall Statistics Strain SupplyCuts Survey
        Tourism Tourist Trade Travel Turnover WordOfMouth local national
    """,
    "econevents.economy.local": """
        Books BooksClosed Budgets Businesses Choice Controls Council Errands Firm Household
        Investment Markets Plans Residents Rhythms Shop SteadyState Structure Supply Taxes
        TownAccounts Transfers Visitor Visitors Work
    """,
    "econevents.economy.national": """
        Banking Border Briefings BusinessCycle CentralBank ExchangeRate Expectations Firm FirmRules
        Firms GoodsMarket Habits Household HouseholdRules IncomeTax JobMarket LabourHoarding
        NationalAccounts NeuralPolicy People Remittances SideWork cycle_moments
    """,
    "econevents.society": """
        Born Conversations Councillor Councils Demography Feed Heard Invited Network Posting
        RollCall SmallTalk Talk
    """,
    "econevents.minds": """
        Briefing Chooser Choosing Experience Impression Learner Memories Minds Persona Planning
        Reflection RollCall Score Sentiment StandIn Stress Thinker search_memories
    """,
    "econevents.geography": """
        Climate Located Map Place Region Router Settlement Settler Streets Walker load_map
    """,
    "econevents.analysis": """
        Activity difference_in_differences event_study flow_matrix gini panel_of quintiles
        rank_correlation replications_needed
    """,
    "econevents.studies": """
        Arm Effect Fit Probe Study StudyResult calibrate compare_wordings distil effect fit grid
        probe run_study sensitivity
    """,
}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_public_names(name):
    module = importlib.import_module(name)
    assert module.__all__ == PUBLIC[name].split()
    assert all(hasattr(module, public) for public in module.__all__)


def test_a_wheel_gets_every_package():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    folders = [path.parent.relative_to(ROOT) for path in ROOT.glob("econevents/**/__init__.py")]
    assert {".".join(folder.parts) for folder in folders} <= {*setup["options"]["packages"].split()}


def test_every_released_import_works():
    """Each line is a module, with its public names and, for a model's module, its classes."""
    missing = []
    for line in (ROOT / "tests/formats/1/imports.txt").read_text().splitlines():
        name, *names = line.split()
        module = importlib.import_module(name)
        missing += [f"{name}.{each}" for each in names if not hasattr(module, each)]
    assert missing == []
    economy = importlib.import_module("econevents.economy")
    assert economy.shops is importlib.import_module("econevents.economy.town.shops")


def test_checkpoints_and_runners_reach_the_world_through_its_driver():
    package = ROOT / "econevents"
    files = [*package.glob("causal/*.py"), *package.glob("studies/*.py"), *package.glob("*.py")]
    assert [file.name for file in files if re.search(r"world\._", file.read_text("utf-8"))] == []
