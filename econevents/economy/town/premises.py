"""Where businesses can be: the map's places, or a register's, and any that have been added."""

from econevents.economy.town.own_data import OwnData
from econevents.engine.declarations import derived
from econevents.engine.state import Part
from econevents.geography import Place, Streets


class Premises(Part):
    """The side of `Shops` that knows the places."""

    new_places: list[Place] = []

    @derived
    def streets(self) -> Streets:
        return self.world.part(Streets)

    @derived
    def places(self) -> dict[int, Place]:
        return {place.id: place for place in self.place_list}

    @derived
    def place_list(self) -> list[Place]:
        own = self.world.find_part(OwnData)
        return [*((own and own.places) or self.streets.town.places), *self.new_places]

    def add_place(self, place: Place) -> None:
        self.new_places.append(place)
        for cache in ("places", "place_list"):
            vars(self).pop(cache, None)
