"""Social life. It meets the economy only through news and observations."""

from econevents.society.conversations import Conversations, Heard, Invited
from econevents.society.small_talk import SmallTalk

__all__ = ["Conversations", "Heard", "Invited", "SmallTalk"]
