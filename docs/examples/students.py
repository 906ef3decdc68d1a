"""Students on an allowance go out to eat, in the town's own shops, with no government."""

import econevents as ee
from econevents import economy
from econevents.geography import Streets

TASTES = {"cafe": 0.6, "restaurant": 0.4}


class Student(economy.Customer):
    def wake(self, world):
        luck = self.random("outing")
        if self.wallet.balance and luck.chance(0.2):
            category = luck.pick(list(TASTES), list(TASTES.values()))
            world.part(economy.Shopping).set_out(self, category, self.wallet.balance // 2)


class Students(ee.Part):
    needs = ee.needs(Streets, economy.Shopping)

    students: int = ee.param(60, "How many there are", ge=1, unit="count")
    allowance: float = ee.param(15, "What each gets a day", live=True, ge=0, unit="money")

    parents: ee.Account

    @ee.on(economy.Survey)
    def expect_custom(self, world, survey):
        """The town opens as many shops as this much spending supports."""
        survey.add(self.students * world.money(self.allowance), TASTES)

    def build(self, world):
        self.parents = world.open_account(outside=True, sector="parents")
        streets = world.part(Streets)
        for _ in range(self.students):
            home = int(self.random("home").choice(streets.town.home_nodes))
            streets.enter(world.add(Student(node=home, wallet=world.open_account())))

    def pulse(self, world):
        if world.now % ee.DAY == 0:
            for student in world.agents(Student):
                world.pay(self.parents, student.wallet, world.money(self.allowance), "allowance")


scenario = ee.Scenario(
    Streets,
    economy.PriceList,
    economy.Shops,  # menus, stock and sales
    economy.Turnover,  # which businesses are open
    economy.Labour,  # their staff, here all from outside
    economy.Owners,  # restocking and repricing
    economy.Shopping,  # how a customer chooses, walks and buys
    Students,
    map="generated:60",
    measure_every="1d",
)
