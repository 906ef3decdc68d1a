"""Who follows whom, and who belongs together."""

from __future__ import annotations

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

from econevents.analysis import gini
from econevents.engine.declarations import (
    action,
    derived,
    metric,
    observation,
    on,
    param,
    record,
    step,
)
from econevents.engine.errors import unknown
from econevents.engine.luck import MASK
from econevents.engine.results import Result, refuse
from econevents.engine.state import Agent, Part
from econevents.engine.times import DAY
from econevents.engine.world import World
from econevents.minds import Thinker
from econevents.society import ties
from econevents.society.news import Born, RollCall

if TYPE_CHECKING:
    import networkx as nx

_GENERATORS = {
    "power law": ties.power_law,
    "small world": ties.small_world,
    "distance": ties.by_distance,
}
_MOST_POPULAR = 20
_key = attrgetter("_key")


class Network(Part):
    """Keeps who follows whom, and the groups, such as families, that people belong to.

    It draws the first ties among the `Thinker`s that exist when it is built, so list it after the
    parts that add them. Those who come later start with no ties, unless they are `Born` to a
    member. `Feed` and `Talk` spread news over it, and `graph` is a NetworkX graph.
    """

    ties: Literal["power law", "small world", "distance"] = param(
        "power law", "How they are drawn", label="Pattern of ties"
    )
    first_ties: int = param(
        4,
        "Whom each follows at first; even, in a small world",
        ge=0,
        le=100,
        label="Ties at the start",
        unit="count",
    )
    ties_within: str | None = param(
        None,
        "An attribute, such as a town, that bounds ties and groups people",
        label="Attribute that bounds ties",
    )
    follow_cap: int = param(
        5,
        "No one starts to follow more than this",
        live=True,
        ge=0,
        label="Most people followed",
        unit="count",
    )
    family_size: int = param(4, "Agents in a family, at the start", ge=1, unit="count")
    recommender: Literal["two-hop", "popularity"] = param("two-hop", "Whom to suggest", live=True)

    graph: nx.DiGraph[Thinker]
    """An edge runs from a follower to whom it follows."""
    groups: dict[str, list[Thinker]] = {}
    """By name, such as `family 3`. Other parts fill in their own at each day's roll call."""
    families: dict[Thinker, str] = {}
    popular: list[Thinker] = []

    follows = record("follows", follower="agent", followed="agent", following=bool)

    @derived
    def _memberships(self) -> dict[Thinker, list[str]]:
        memberships: dict[Thinker, list[str]] = {}
        for name, members in self.groups.items():
            for member in members:
                memberships.setdefault(member, []).append(name)
        return memberships

    @derived
    def _rings(self) -> dict[str, list[Thinker]]:
        return {name: sorted(members, key=_key) for name, members in self.groups.items()}

    def build(self, world: World) -> None:
        import networkx as nx

        self.graph = nx.DiGraph()
        self.graph.add_nodes_from(people := _members(world))
        circles: dict[Any, list[Thinker]] = {}
        for person in people:
            circles.setdefault(self._circle_of(person), []).append(person)
        for circle in circles.values():
            for index, person in enumerate(circle):
                self.families[person] = f"family of {circle[index - index % self.family_size].id}"
            self._connect(circle)
        self._call_roll(world)

    def _circle_of(self, person: Thinker) -> Any:
        if self.ties_within is None:
            return None
        if self.ties_within not in (attributes := person.attributes()):
            raise unknown("attribute for ties_within,", self.ties_within, attributes)
        return attributes[self.ties_within]

    def _connect(self, circle: list[Thinker]) -> None:
        if each := min(self.first_ties, len(circle) - 1):
            luck = circle[0].random("network")
            # Shuffled, or those who were added first would always be the best followed.
            order = luck.sample(circle, len(circle))
            for a, b in _GENERATORS[self.ties](order, each, luck.integer(0, 2**31)):
                if self.graph.out_degree(order[a]) < self.follow_cap:
                    self._link(order[a], order[b])

    def _link(self, follower: Thinker, followed: Thinker) -> None:
        self.graph.add_edge(follower, followed)
        self.follows.add(follower.id, followed.id, True)

    def _unlink(self, follower: Thinker, followed: Thinker) -> None:
        self.graph.remove_edge(follower, followed)
        self.follows.add(follower.id, followed.id, False)

    def pulse(self, world: World) -> None:
        if world.now % DAY == 0:
            self._call_roll(world)

    def _call_roll(self, world: World) -> None:
        for gone in [person for person in self.graph if not person._present]:
            for pair in [*self.graph.out_edges(gone), *self.graph.in_edges(gone)]:
                self._unlink(*pair)
            self.graph.remove_node(gone)
            self.families.pop(gone, None)
        self.graph.add_nodes_from(_members(world))
        self.groups = {}
        for person, family in self.families.items():
            self.groups.setdefault(family, []).append(person)
        for person in self.graph if self.ties_within else ():
            home = f"{self.ties_within} {self._circle_of(person)}"
            self.groups.setdefault(home, []).append(person)
        world.announce(RollCall(self.groups))
        for cache in ("_memberships", "_rings"):
            vars(self).pop(cache, None)
        followers = Counter(dict(self.graph.in_degree))
        self.popular = [person for person, _ in followers.most_common(_MOST_POPULAR)]

    def following(self, person: Thinker) -> list[Thinker]:
        """The people whom someone follows."""
        return [other for other in self.graph.succ.get(person, ()) if other._present]

    def circles(self, person: Thinker) -> dict[str, list[Thinker]]:
        """The groups that someone is in, each with its other members."""
        return {
            name: [other for other in self.groups[name] if other is not person and other._present]
            for name in self._memberships.get(person, ())
        }

    def listeners(self, speaker: Thinker, per_group: int) -> list[Thinker]:
        """Whom a speaker follows or is followed by, and a few from each of its groups."""
        luck, near = speaker.random("listeners"), [*self.graph.pred.get(speaker, ())]
        for name in self._memberships.get(speaker, ()):
            # The next on a ring of ids, so that a newcomer changes only the draws that it wins.
            ring = self._rings[name]
            spots = [bisect(ring, luck.integer(0, MASK), key=_key) for _ in range(per_group)]
            near += [ring[spot % len(ring)] for spot in spots]
        heard = dict.fromkeys([*self.following(speaker), *near])
        return [other for other in heard if other is not speaker and other._present]

    @on(Born)
    def _welcome(self, world: World, news: Born) -> None:
        """A child joins its parent's family, and follows its parent and its parent's friends."""
        child, parent = news.child, news.parent
        if isinstance(child, Thinker) and isinstance(parent, Thinker) and parent in self.families:
            self.families[child] = self.families[parent]
            for other in [parent, *self.following(parent)][: min(self.first_ties, self.follow_cap)]:
                self._link(child, other)

    def offers(self, agent: Agent, action: str) -> bool:
        return agent in self.graph

    @action
    def follow(self, person: Thinker, other: Thinker) -> Result | None:
        """Follow someone, to see what they post."""
        if other is person or not other._present:
            return refuse("no_such_person")
        if other in (following := self.following(person)):
            return refuse("already_following")
        if len(following) >= self.follow_cap:
            return refuse("follow_cap")
        self._link(person, other)
        return None

    @action
    def unfollow(self, person: Thinker, other: Thinker) -> Result | None:
        """Stop following someone."""
        if not self.graph.has_edge(person, other):
            return refuse("not_following")
        self._unlink(person, other)
        return None

    @step
    def recommend(self, person: Thinker) -> Sequence[Thinker]:
        """Whom to suggest, best first. Two-hop counts one's groups as a first hop too."""
        following = self.following(person)
        candidates = self.popular
        if self.recommender == "two-hop":
            near = [other for members in self.circles(person).values() for other in members[:10]]
            second = [other for first in following for other in self.following(first)]
            candidates = [other for other, _ in Counter([*second, *near]).most_common()]
        return [o for o in candidates if o is not person and o._present and o not in following][:3]

    @observation(Thinker)
    def _contacts(self, world: World, person: Thinker) -> dict[str, Sequence[Agent]]:
        if person not in self.graph:
            return {}
        return {"you_follow": self.following(person), "suggested": self.recommend(person)}

    @metric(unit="index")
    def follower_gini(self, world: World) -> float:
        """How unequal the numbers of followers are."""
        return gini([count for _, count in self.graph.in_degree])


def _members(world: World) -> list[Thinker]:
    return [agent for agent in world.agents(Thinker) if agent.uses("network")]
