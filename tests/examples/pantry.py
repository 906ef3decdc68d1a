"""Households with a weekly income, who plan what to spend of it."""

import econevents as ee
from econevents import minds


class Saver(minds.Thinker):
    wallet: ee.Account
    income: int


class Pantry(ee.Part):
    savers: int = ee.param(40)
    outside: ee.Account

    spent = ee.flow("spending")

    def build(self, world):
        self.outside = world.open_account(outside=True)
        for _ in range(self.savers):
            income = self.random("income").integer(200, 800)
            world.add(Saver(wallet=world.open_account(world.money(9000)), income=income))

    @ee.on(minds.Planning)
    def ask(self, world, planning):
        planning.ask(filter(world.part(minds.Minds).plans_for, world.agents(Saver)), self.brief)

    def brief(self, saver):
        savings = round(saver.wallet.balance / 100)
        facts = {"weekly_income": saver.income, "savings": savings, "grant_just_received": 0}
        answers = {"spending": (0, savings), "work_days": (0, 5)}
        role, amounts = "You run a household.", (*facts, "spending")
        return minds.Briefing(saver, "budget", role, "Plan.", answers, facts, amounts, saver.income)

    def pulse(self, world):
        """Plans are made at 02:00, so the week's spending comes the day after."""
        for saver in world.agents(Saver) if world.now // ee.DAY % 7 == 1 else ():
            plan = world.part(minds.Minds).plan_of(saver) or {"spending": saver.income}
            world.pay(self.outside, saver.wallet, world.money(saver.income), "income")
            world.pay(saver.wallet, self.outside, world.money(plan["spending"]), "spending")

    @ee.intervention
    def grant(self, world, amount: float):
        for saver in world.agents(Saver):
            world.pay(self.outside, saver.wallet, world.money(amount), "grant")
            world.part(minds.Minds).reconsider(saver, grant_just_received=amount)


scenario = ee.Scenario(Pantry, minds.Minds, minds.Persona, pulse="1d", plans=True)
