import pytest

import econevents as ee


@pytest.fixture
def town(server):
    """Makes a small town whose first residents the scripted server drives."""

    def make(scenario="town", llm=None, **params):
        usual = {"map": "generated", "residents": 12, "arrivals_per_hour": 0.2, "llm_agents": 6}
        params = usual | {"model": "openai/scripted"} | params
        return ee.Simulation(scenario, llm=llm or server.llm(), **params)

    return make


@pytest.fixture
def words(server):
    """The same town, for the command line."""
    town = "town --map generated --set residents=12 --set arrivals_per_hour=0.2 --llm-agents 6"
    return [*town.split(), "--model", "openai/scripted", "--api-base", server.url]
