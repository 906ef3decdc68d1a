"""Whom to ask, and whether: the chance of an answer, against the trouble and the loss of face."""

from functools import cache
from math import prod

import econevents as ee
from econevents.geography import Region
from econevents.minds import Choosing
from econevents.society import Network

from .villages import ABLE, UNDERSTANDS, Announcement, Villager

TOLD_PRIOR = 0.1
"""With no common knowledge, the belief that someone was told."""
TRIES, NOTICES, LEARNS = 3, 0.3, 0.8


@cache
def loss_of_face(told: float, hope: float, weight: float) -> float:
    """P(able | silent) - P(able | asks), where as many ask as find it worth that loss."""
    needs = {able: 1 - told * UNDERSTANDS[able] for able in (True, False)}
    in_need, loss = ABLE * needs[True] + (1 - ABLE) * needs[False], 0.0
    for _ in range(50):
        asking = min(max(hope - weight * loss, 0), 1)
        if_silent = ABLE * (1 - asking * needs[True]) / max(1 - asking * in_need, 1e-9)
        loss += (if_silent - ABLE * needs[True] / in_need - loss) / 4
    return loss


class Asking(ee.Part):
    """Lets villagers who do not understand the rule ask a neighbour, at some loss of face.

    Asking suggests that one is not able, the more so if all know that one was told. A villager asks
    if the hope of an answer outweighs that and the trouble. It needs `Announcement`, `Network` and
    `Region`.
    """

    needs = ee.needs(Announcement, Network, Region)

    image_weight: float = ee.param(
        2, "An answer being worth 1", live=True, ge=0, label="Cost of losing face"
    )

    talks: int = 0

    questions = ee.record(asker="agent", asked="agent", learned=bool)

    @ee.action
    def ask(self, asker: Villager, whom: Villager) -> ee.Result | bool:
        """Ask someone in your village to explain the rules."""
        if whom is asker or whom.town is not asker.town:
            return ee.refuse("not_a_neighbour")
        learned = whom.knows and asker.random("learning").chance(LEARNS)
        asker.knows, self.talks = asker.knows or learned, self.talks + 1
        self.questions.add(asker.id, whom.id, learned)
        return learned

    @ee.observation(Villager)
    def gossip(self, world: ee.World, villager: Villager) -> dict[str, str]:
        public = "Your neighbours hear who asks for help, and their opinion matters to you."
        return {"asking": public if self.image_weight else "No one else learns who asks for help."}

    def believed_told(self, person: Villager) -> float:
        return float(person.told) if self.world.params.common_knowledge else TOLD_PRIOR

    def hopes(self, asker: Villager) -> dict[Villager, float]:
        """For the three best bets, the chance that each knows. One notices some who do."""
        world, usual = self.world, ABLE * UNDERSTANDS[True] + (1 - ABLE) * UNDERSTANDS[False]
        graph = world.part(Network).graph
        friends = [p for p in (*graph.succ[asker], *graph.pred[asker]) if isinstance(p, Villager)]
        hopes = {}
        if world.params.common_knowledge and world.params.delivery == "seed":
            named = world.part(Region).people(asker.town)
            hopes = {
                p: usual for p in named if isinstance(p, Villager) and p.told and p is not asker
            }
        for friend in friends:
            noticed = asker.random("noticing").chance(NOTICES) and friend.knows
            hopes[friend] = 1.0 if noticed else usual * self.believed_told(friend)
        best = sorted(hopes, key=lambda p: (-hopes[p], asker.random("order").uniform()))[:TRIES]
        return {person: hopes[person] for person in best if hopes[person]}

    @ee.on(Choosing)
    def decide(self, world: ee.World, news: Choosing) -> None:
        if (asker := news.agent).knows:
            return
        hopes = self.hopes(asker)
        hope = LEARNS * (1 - prod(1 - each for each in hopes.values()))
        face = self.image_weight * loss_of_face(self.believed_told(asker), hope, self.image_weight)
        if hope - asker.random("trouble").uniform() > face:
            for whom in hopes:
                if self.ask(asker, whom).value:
                    break

    @ee.metric(cumulative=True, unit="per villager", leads=True)
    def conversations(self, world: ee.World) -> float:
        """So far, for each villager."""
        return self.talks / len(world.agents(Villager))
