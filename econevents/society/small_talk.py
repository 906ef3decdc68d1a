"""The rule by which people chat: now and then, in the evening, passing on what they remember."""

from econevents.engine.declarations import derived, on, param
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR, MINUTE
from econevents.engine.world import World
from econevents.geography import Walker
from econevents.minds import Memories, Minds, Thinker
from econevents.minds.outlook import trait_of
from econevents.society.conversations import Conversations, Heard, Invited

_EVENING = 19 * HOUR
_WAITS = 20 * MINUTE


class SmallTalk(Part):
    """Has rule agents chat with someone in sight, on some evenings after seven.

    It needs `Conversations`. With `Persona`, the sociable chat more. With `Memories`, each tells
    their latest memory and the listener keeps it, so that news spreads by word of mouth.
    """

    needs = needs(Conversations)

    chats_per_day: float = param(
        0.2,
        "How often one looks for company",
        live=True,
        ge=0,
        le=0.5,
        label="Chats sought",
        unit="a day",
        source="assumed",
    )

    @derived
    def conversations(self) -> Conversations:
        """The scenario's `Conversations`."""
        return self.world.part(Conversations)

    @property
    def minds(self) -> Minds:
        """The scenario's `Minds`, or one that drives no one."""
        return Minds.of(self.world)

    def _sociability(self, person: Walker) -> float:
        return trait_of(person, "sociability")

    def pulse(self, world: World) -> None:
        if world.now % DAY != _EVENING:
            return
        for person in world.agents(Thinker):
            if isinstance(person, Walker) and not self.minds.drives(person):
                luck = person.random("chat")
                if luck.chance(2 * self.chats_per_day * self._sociability(person)):
                    world.schedule(self._seek_company, person, after=luck.integer(0, HOUR))

    def _is_free(self, person: Walker) -> bool:
        return person.busy_until <= self.world.now

    def _seek_company(self, world: World, host: Walker) -> None:
        if self._is_free(host):
            seen = self.conversations.streets.look_around(host).value
            people = [other for other in seen if isinstance(other, Walker) and self._is_free(other)]
            if people and self.conversations.invite(host, host.random("guest").pick(people)):
                self._stand_by(host)

    def _stand_by(self, person: Walker) -> None:
        person.busy_until = self.world.now + _WAITS
        self.world.schedule(self._move_on, person, at=person.busy_until)

    def _move_on(self, world: World, person: Walker) -> None:
        if person in self.conversations.talking:
            self.conversations.leave(person)

    @on(Invited)
    def _consider(self, world: World, news: Invited) -> None:
        if not self.minds.drives(news.guest):
            world.schedule(self._answer, news.guest, news.host, after=20)

    def _answer(self, world: World, guest: Walker, host: Walker) -> None:
        if not self._is_free(guest):
            return  # asleep, at work or away
        if not guest.random("accepting").chance(0.5 + self._sociability(guest) / 2):
            self.conversations.decline(guest, host)
        elif self.conversations.accept(guest, host):
            self._stand_by(guest)
            self._speak(world, guest)

    def _speak(self, world: World, person: Walker) -> None:
        if person in self.conversations.talking:
            memories = world.find_part(Memories)
            stored = memories.stored.get(person) if memories and memories.memory else None
            self.conversations.talk(person, stored[-1].text if stored else "Good to see you.")

    @on(Heard)
    def _listen(self, world: World, news: Heard) -> None:
        listener, memories = news.listener, world.find_part(Memories)
        if self.minds.drives(listener):
            return
        told = memories.stored.get(news.speaker) if memories else None
        if (
            isinstance(listener, Thinker)
            and memories
            and memories.memory
            and told
            and told[-1].text == news.text
        ):
            memories.store(listener, news.text, told[-1].importance / 2, told[-1].about)
        chat = self.conversations.talking[listener]
        if all(name != listener.id for name, _ in chat.lines):
            world.schedule(self._speak, listener, after=MINUTE)
