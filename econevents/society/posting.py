"""The rule by which people use the feed: look now and then, and post what is on their mind."""

from dataclasses import dataclass
from math import exp

from econevents.engine.declarations import derived, on, param
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import HOUR
from econevents.engine.world import World
from econevents.minds import Impression, Minds, Score, Stress, Thinker
from econevents.society.feed import Feed, Post

_CALMS_IN = 6 * HOUR
_EXCITES = 0.2
_RETOLD = 0.8
_FOLLOWS = 0.03
_UNFOLLOWS = 0.05
_GLOOM = 0.8


@dataclass(slots=True)
class Mind:
    excitement: float = 0.0
    since: int = 0
    news: Impression | None = None
    """What it would post about next."""


class Posting(Part):
    """Has rule agents look at the feed now and then, and post what is on their mind.

    They post about what they have lived through, and sometimes pass on what they have read. One
    post makes the next more likely, so posts come in bursts. Complaints that they read add to their
    stress, and they may drop a gloomy author. It needs `Feed` and `Stress`.
    """

    needs = needs(Feed, Stress)

    hours_between_looks: float = param(
        3,
        "At the feed, on average",
        live=True,
        ge=0.1,
        le=1e6,
        label="Time between looks at the feed",
        unit="hours",
    )
    posting_chance: float = param(
        0.05,
        "At each look, when calm",
        live=True,
        ge=0,
        le=1,
        label="Chance of posting",
        unit="share",
    )
    sharing_chance: float = param(
        0.1,
        "That a post is worth passing on",
        live=True,
        ge=0,
        le=1,
        label="Chance of passing a post on",
        unit="share",
    )

    users: dict[Thinker, Mind] = {}

    @derived
    def feed(self) -> Feed:
        """The scenario's `Feed`."""
        return self.world.part(Feed)

    @derived
    def stress(self) -> Stress:
        """The scenario's `Stress`."""
        return self.world.part(Stress)

    @property
    def minds(self) -> Minds:
        """The scenario's `Minds`, or one that drives no one."""
        return Minds.of(self.world)

    def build(self, world: World) -> None:
        self.stress.scores["feed"] = Score("feed", scale=4, actions=("read_feed", "post"))
        self.pulse(world)

    def pulse(self, world: World) -> None:
        if len(people := world.agents(Thinker)) > len(self.users):
            for person in people:
                if person not in self.users:
                    self.users[person] = Mind()
                    self._wait(person)

    def _wait(self, person: Thinker) -> None:
        wait = person.random("phone").exponential(self.hours_between_looks * HOUR)
        self.world.schedule(self._look, person, after=1 + int(wait))

    def _excite(self, mind: Mind, by: float) -> float:
        now = self.world.now
        mind.excitement = mind.excitement * exp((mind.since - now) / _CALMS_IN) + by
        mind.since = now
        return mind.excitement

    @on(Impression)
    def _take_in(self, world: World, news: Impression) -> None:
        if (mind := self.users.get(person := news.agent)) is None:
            return
        if news.hearsay and news.sentiment < 0:
            self.stress.feel(person, "feed", -news.sentiment, f"read complaints of {news.topic}")
        if not news.hearsay or person.random(f"sharing {news.source}").chance(self.sharing_chance):
            self._excite(mind, abs(news.sentiment))
            mind.news = news

    def _look(self, world: World, person: Thinker) -> None:
        if not person._present:
            del self.users[person]
            return
        self._wait(person)
        if person.busy_until > world.now or (self.minds.model and self.minds.drives(person)):
            return
        luck, mind = person.random("posting"), self.users[person]
        posts = self.feed.read_feed(person).value if self.feed.feed else []
        # Each post makes the next more likely, so that they come in bursts.
        if luck.chance(self.posting_chance + self._excite(mind, 0)):
            self._write(person, mind)
        self._tend_ties(person, posts)

    def _write(self, person: Thinker, mind: Mind) -> None:
        gloom = _GLOOM * self.stress.pressure(person, "feed")
        if news := mind.news:
            topic, text, about = news.topic, news.text, news.about
            sentiment = news.sentiment * (_RETOLD if news.hearsay else 1)
        else:
            topic, text, about, sentiment = "life", "Another day in town.", None, 0.3
        self.feed.post(person, text, topic, max(sentiment - gloom, -1.0), about)
        mind.news, mind.excitement = None, _EXCITES

    def _tend_ties(self, person: Thinker, posts: list[Post]) -> None:
        """Drop a gloomy author, the sooner under stress. With room, take up a suggestion."""
        luck, network = person.random("following"), self.feed.network
        worst = min(posts, key=lambda post: post.sentiment, default=None)
        if worst and worst.sentiment < 0 and isinstance(author := worst.author, Thinker):
            if luck.chance(_UNFOLLOWS * (1 + 4 * self.stress.pressure(person, "feed"))):
                network.unfollow(person, author)
        elif luck.chance(_FOLLOWS) and len(network.following(person)) < network.follow_cap:
            for other in network.recommend(person)[:1]:
                network.follow(person, other)
