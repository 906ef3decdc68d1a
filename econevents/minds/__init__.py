"""Agents that think: by a language model, with memory, a persona and a sentiment."""

from econevents.minds.choosers import Chooser, Choosing
from econevents.minds.learning import Learner
from econevents.minds.llm.policy import Minds
from econevents.minds.llm.stand_ins import StandIn
from econevents.minds.memory import Memories
from econevents.minds.memory_search import search_memories
from econevents.minds.outlook import Persona, Sentiment
from econevents.minds.plans import Briefing, Planning
from econevents.minds.stress import Score, Stress
from econevents.minds.thinker import Experience, Impression, Reflection, Thinker
from econevents.moved import moved_from

__getattr__ = moved_from(__name__)

__all__ = [
    "Briefing",
    "Chooser",
    "Choosing",
    "Experience",
    "Impression",
    "Learner",
    "Memories",
    "Minds",
    "Persona",
    "Planning",
    "Reflection",
    "RollCall",  # now in `society`
    "Score",
    "Sentiment",
    "StandIn",
    "Stress",
    "Thinker",
    "search_memories",
]
