"""Posts, and the timelines in which followers read them."""

from collections import deque
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from econevents.engine.declarations import (
    action,
    derived,
    intervention,
    metric,
    observation,
    param,
    record,
)
from econevents.engine.errors import unknown
from econevents.engine.luck import key_of
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Agent, Part
from econevents.engine.times import DAY
from econevents.engine.world import World
from econevents.minds import Impression, Minds, Thinker
from econevents.minds.llm.prompts import Share, Tone
from econevents.society.network import Network

LIFETIME = DAY
"""After which a post is in no timeline."""


@dataclass(frozen=True, slots=True)
class Post:
    id: str
    number: int
    time: int
    author: Agent | None
    topic: str
    sentiment: float
    text: str
    about: Agent | None

    def shown(self, world: World) -> dict[str, Any]:
        return {"by": self.author, "text": self.text} | (
            {"about": self.about} if self.about else {}
        )


class Feed(Part):
    """Social media: people write posts, and read those of the people whom they follow.

    A post stays in timelines for a day. Each one that is read becomes an `Impression`, to which
    other parts react. Advertisements and rumours reach people whomever they follow. It needs
    `Network`. A language model posts and reads for itself, and `Posting` does so for rule agents.

        ee.Simulation("attention", do="rumour(text='The pizza is off', sentiment=-1)@1d")
    """

    needs = needs(Network)

    feed: bool = param(
        True, "If not, posts are written and never read", live=True, label="Posts are read"
    )

    recent: dict[Agent, deque[Post]] = {}
    """Each author's, oldest first."""
    pushed: dict[Thinker, deque[Post]] = {}
    """Promotions and rumours, which reach people whomever they follow."""
    read_to: dict[Thinker, int] = {}
    count: int = 0

    posts = record(
        "posts",
        post=str,
        author="agent",
        topic=str,
        sentiment=float,
        text=str,
        about="agent",
        origin=str,
    )

    @derived
    def network(self) -> Network:
        """The scenario's `Network`."""
        return self.world.part(Network)

    def _publish(
        self,
        author: Agent | None,
        text: str,
        topic: str,
        sentiment: float,
        about: Agent | None,
        origin: str,
    ) -> Post:
        self.count, now = self.count + 1, self.world.now
        # Named by author, time and text, so that one more post renames no other.
        name = f"{author.id if author else origin}@{now}-{key_of(text) % 2**16:04x}"
        self.posts.add(name, author, topic, float(sentiment), text, about, origin)
        post = Post(name, self.count, now, author, topic, sentiment, text, about)
        if isinstance(author, Thinker):
            _keep(self.recent.setdefault(author, deque()), post)
        return post

    @action
    def post(
        self, author: Thinker, text: str, topic: str, sentiment: Tone, about: Agent | None = None
    ) -> None:
        """Write to your followers. Give a topic in a word, and your sentiment from -1 to 1."""
        origin = "model" if Minds.of(self.world).drives(author) else "rule"
        self._publish(author, text, topic, sentiment, about, origin)

    def timeline(self, reader: Thinker) -> list[Post]:
        """What is new since the reader last looked, newest first."""
        seen, oldest, posts = self.read_to.get(reader, 0), self.world.now - LIFETIME, []
        sources = [self.recent.get(author, ()) for author in self.network.following(reader)]
        for source in (*sources, self.pushed.get(reader, ())) if self.feed else ():
            for post in reversed(source):
                if post.number <= seen or post.time < oldest:
                    break
                posts.append(post)
        return sorted(posts, key=lambda post: -post.number)

    @action
    def read_feed(self, reader: Thinker) -> Result | list[Post]:
        """Read the new posts of those whom you follow."""
        if not self.feed:
            return refuse("no_feed")
        posts, self.read_to[reader] = self.timeline(reader), self.count
        for post in reversed(posts):
            self.world.announce(
                Impression(reader, post.topic, post.sentiment, post.text, post.about, True, post.id)
            )
        return posts

    def _named(self, world: World, about: str | None = None, **_: object) -> Agent | None:
        if about is None:
            return None
        everyone = {getattr(agent, "name", agent.id): agent for agent in world.agents()}
        if (found := everyone.get(about) or world._population.by_id.get(about)) is None:
            raise unknown("name or id", about, everyone)
        return found

    def _push(self, post: Post, reach: float) -> None:
        for reader in self.world.agents(Thinker):
            if reader.random(f"reach of {post.id}").chance(reach):
                _keep(self.pushed.setdefault(reader, deque()), post)

    @intervention(check=_named)
    def promote(self, world: World, about: str, text: str, reach: Share = 0.3) -> None:
        """A business, given by name or id, advertises to a random share of everyone."""
        business = self._named(world, about)
        self._push(self._publish(business, text, "promotion", 1, business, "promotion"), reach)

    @intervention(check=_named)
    def rumour(
        self, world: World, text: str, sentiment: Tone, about: str | None = None, reach: Share = 0.1
    ) -> None:
        """An unsigned post reaches a random share of everyone, who may pass it on."""
        post = self._publish(None, text, "rumour", sentiment, self._named(world, about), "rumour")
        self._push(post, reach)

    @intervention(check=_named)
    def seed_posts(
        self,
        world: World,
        count: Annotated[int, Field(ge=0, le=1_000_000)],
        text: str,
        topic: str,
        sentiment: Tone,
        about: str | None = None,
        until: int | None = None,
    ) -> None:
        """Random people post a text, over a day or the period given. More keeps the first ones."""
        luck, people = self.random("seeded posts"), world.agents(Thinker)
        last, subject = (until or world.now + DAY) - 1, self._named(world, about)
        for _ in range(count):
            content = (luck.choice(people), text, topic, sentiment, subject)
            world.schedule(self._post_seed, *content, at=luck.integer(world.now, last))

    def _post_seed(
        self, world: World, author: Agent, text: str, topic: str, tone: float, about: Agent | None
    ) -> None:
        self._publish(author, text, topic, tone, about, "seeded")

    @observation(Thinker)
    def _unread(self, world: World, reader: Thinker) -> dict[str, int]:
        return {"new_posts": len(self.timeline(reader))}

    @metric(cumulative=True, unit="count")
    def posts_written(self, world: World) -> int:
        """Posts so far."""
        return self.count


def _keep(posts: deque[Post], post: Post) -> None:
    posts.append(post)
    while posts[0].time < post.time - LIFETIME:
        posts.popleft()
