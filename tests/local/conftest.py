import pytest

import econevents as ee


@pytest.fixture(scope="session")
def town():
    """Makes a generated town of some 180 simulated households, at daily resolution."""

    def make(*do, **params):
        usual = {"map": "generated", "resolution": "daily", "closure_rate": 0}
        return ee.Simulation("local", do=do, **usual | params)

    return make


@pytest.fixture(scope="session")
def usual(town):
    return town().run("4w")


@pytest.fixture(scope="session")
def kenya(extracts):
    return extracts.parent / "data" / "kenya-sam-2019.csv"
