"""Talk that spreads over ties and groups, wherever people are."""

from dataclasses import replace

from econevents.engine.declarations import action, metric, param, record
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import HOUR
from econevents.engine.world import World
from econevents.minds import Impression, Minds, Thinker
from econevents.minds.llm.prompts import Tone
from econevents.society.network import Network

_HEARD_IN_A_GROUP = 3
_FARTHEST = 3


class Talk(Part):
    """Spreads what someone says to their friends, family and neighbours, wherever they are.

    Each listener gets an `Impression`, to which other parts react. A few pass the remark on an hour
    later, up to three times over. It needs `Network`. No one speaks until a rule or a model calls
    `say`.

        world.part(Talk).say(farmer, "Times are hard.", "times", -0.8)
    """

    needs = needs(Network)

    talk: bool = param(
        True, "If not, no one hears what is said", live=True, label="Remarks are heard"
    )
    response_chance: float = param(
        0.05,
        "That a listener responds",
        live=True,
        ge=0,
        le=1,
        label="Chance of a response",
        unit="share",
    )

    hearings: int = 0

    remarks = record(
        speaker="agent", topic=str, sentiment=float, text=str, hops="count", listeners="count"
    )

    @action
    def say(self, speaker: Thinker, text: str, topic: str, sentiment: Tone) -> None:
        """Tell your friends, family and neighbours something. Sentiment is from -1 to 1."""
        self._spread(self.world, Impression(speaker, topic, sentiment, text), 0)

    def _spread(self, world: World, remark: Impression, hops: int) -> None:
        speaker, network = remark.agent, world.part(Network)
        if not speaker._present:
            return
        listeners = network.listeners(speaker, _HEARD_IN_A_GROUP) if self.talk else []
        self.remarks.add(
            speaker.id, remark.topic, remark.sentiment, remark.text, hops, len(listeners)
        )
        self.hearings += len(listeners)
        for listener in listeners:
            world.announce(heard := replace(remark, agent=listener, hearsay=True))
            if hops < _FARTHEST and listener.random("response").chance(self.response_chance):
                world.schedule(self._respond, heard, hops + 1, after=HOUR)

    def _respond(self, world: World, heard: Impression, hops: int) -> None:
        """A model answers as it likes. A rule passes the remark on."""
        listener, minds = heard.agent, Minds.of(world)
        if not minds.drives(listener):
            self._spread(world, heard, hops)
        elif listener.busy_until <= world.now:
            minds.think(listener, urgent=True)

    @metric(cumulative=True, unit="count")
    def remarks_heard(self, world: World) -> int:
        """Remarks so far, counted once for each listener."""
        return self.hearings
