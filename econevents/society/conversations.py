"""Talking with those in sight. There is no limit on how many do so, or how often."""

from dataclasses import dataclass, field
from typing import Any

from econevents.engine.declarations import action, derived, observation, record
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.times import HOUR
from econevents.engine.world import World
from econevents.geography import Streets, Walker
from econevents.minds import Experience, Minds, Thinker

# How long an invitation stands, and a conversation outlasts its last word.
PATIENCE = 2 * HOUR
_LINES_SHOWN = 4


@dataclass(eq=False, slots=True)
class Conversation:
    id: str
    members: list[Walker]
    active_at: int
    lines: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Invited:
    """Announced when `host` has asked `guest` to talk. The guest may `accept` or `decline`."""

    guest: Walker
    host: Walker


@dataclass(frozen=True)
class Heard:
    """Announced for each `listener` when `speaker` says something in a conversation."""

    listener: Walker
    speaker: Walker
    text: str


class Conversations(Part):
    """Lets walkers who are in sight of each other talk, and records what they say.

    One person invites, the other accepts or declines, and members then talk until they leave. An
    invitation lapses after two hours, and so does a conversation in which nothing is said. It needs
    `Streets`. A language model takes these actions itself, and `SmallTalk` takes them for rule
    agents.
    """

    needs = needs(Streets)

    invitations: dict[Walker, dict[Walker, int]] = {}
    """For each guest, who has asked, and when."""
    talking: dict[Walker, Conversation] = {}

    conversations = record(
        "conversations", conversation=str, speaker="agent", listeners=str, text=str
    )

    @derived
    def streets(self) -> Streets:
        """The scenario's `Streets`."""
        return self.world.part(Streets)

    def pulse(self, world: World) -> None:
        stale = world.now - PATIENCE
        for guest, hosts in list(self.invitations.items()):
            self.invitations[guest] = {host: time for host, time in hosts.items() if time > stale}
            if not self.invitations[guest]:
                del self.invitations[guest]
        self.talking = {one: chat for one, chat in self.talking.items() if chat.active_at > stale}

    @action
    def invite(self, host: Walker, guest: Walker) -> Result | None:
        """Ask someone in sight to talk."""
        if guest is host or not self.streets.sees(host, guest):
            return refuse("not_in_sight")
        self.invitations.setdefault(guest, {})[host] = self.world.now
        self.world.announce(Invited(guest, host))
        self._rouse(guest)
        return None

    @action
    def accept(self, guest: Walker, host: Walker) -> Result | None:
        """Join someone who has invited you to talk."""
        if self.invitations.get(guest, {}).pop(host, None) is None:
            return refuse("not_invited")
        if not self.streets.sees(guest, host):
            return refuse("not_in_sight")
        now = self.world.now
        if host not in self.talking:
            self.talking[host] = Conversation(f"{host.id}@{now}", [host], now)
        if self.talking.get(guest) is not (chat := self.talking[host]):
            self._drop(guest)
            chat.members.append(guest)
            self.talking[guest], chat.active_at = chat, now
        self._rouse(host)
        return None

    @action
    def decline(self, guest: Walker, host: Walker) -> Result | None:
        """Turn down an invitation to talk."""
        if self.invitations.get(guest, {}).pop(host, None) is None:
            return refuse("not_invited")
        self.world.announce(Experience(host, f"{guest.id} declined to talk"))
        return None

    @action
    def talk(self, speaker: Walker, text: str) -> Result | None:
        """Say something in your conversation."""
        if (chat := self.talking.get(speaker)) is None:
            return refuse("no_conversation")
        listeners = [o for o in chat.members if o is not speaker and self.streets.sees(speaker, o)]
        if not listeners:
            self._drop(speaker)
            return refuse("no_one_listening")
        chat.lines, chat.active_at = (
            [*chat.lines, (speaker.id, text)][-_LINES_SHOWN:],
            self.world.now,
        )
        self.conversations.add(chat.id, speaker.id, " ".join(o.id for o in listeners), text)
        for listener in listeners:
            self.world.announce(Experience(listener, f"{speaker.id} said: {text}"))
            self.world.announce(Heard(listener, speaker, text))
            self._rouse(listener)
        return None

    @action
    def leave(self, member: Walker) -> Result | None:
        """Leave your conversation."""
        if member not in self.talking:
            return refuse("no_conversation")
        self._drop(member)
        return None

    def _drop(self, member: Walker) -> None:
        if chat := self.talking.pop(member, None):
            chat.members.remove(member)
            if len(chat.members) == 1:
                del self.talking[chat.members.pop()]

    def _rouse(self, person: Walker) -> None:
        """Someone who is spoken to need not wait for the next pulse to think of an answer."""
        if Minds.of(self.world).drives(person):
            self.world.schedule(self._think, person, after=5)

    def _think(self, world: World, person: Thinker) -> None:
        if person.busy_until <= world.now:
            Minds.of(world).think(person, urgent=True)

    @observation(Walker)
    def _company(self, world: World, person: Walker) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        if hosts := self.invitations.get(person):
            seen["invited_to_talk_by"] = [host.id for host in hosts]
        if chat := self.talking.get(person):
            seen["talking_with"] = [other.id for other in chat.members if other is not person]
            seen["said"] = [{"by": name, "text": text} for name, text in chat.lines]
        return seen
