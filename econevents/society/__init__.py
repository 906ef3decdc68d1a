"""The parts of social life, and the news that they announce."""

from econevents.society.conversations import Conversations, Heard, Invited
from econevents.society.councils import Councillor, Councils
from econevents.society.demography import Demography
from econevents.society.feed import Feed
from econevents.society.network import Network
from econevents.society.news import Born, RollCall
from econevents.society.posting import Posting
from econevents.society.small_talk import SmallTalk
from econevents.society.talk import Talk

__all__ = [
    "Born",
    "Conversations",
    "Councillor",
    "Councils",
    "Demography",
    "Feed",
    "Heard",
    "Invited",
    "Network",
    "Posting",
    "RollCall",
    "SmallTalk",
    "Talk",
]
