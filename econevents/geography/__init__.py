"""Maps, routing and movement."""

from econevents.geography.loading import load_map
from econevents.geography.maps import Map, Place
from econevents.geography.movement import Located, Streets, Walker
from econevents.geography.routing import Router

__all__ = ["Located", "Map", "Place", "Router", "Streets", "Walker", "load_map"]
