"""A flood closes an area for three days, and spoils the stock inside it."""

from shapely import Point, Polygon

import econevents as ee
from econevents.economy import Business
from econevents.geography import Streets

# The blocks around the Esplanade in Helsinki, as (longitude, latitude).
ESPLANADE = [(24.942, 60.166), (24.952, 60.166), (24.952, 60.169), (24.942, 60.169)]


class Flood(ee.Part):
    flooded_area: list[tuple[float, float]] = ee.param(ESPLANADE, "Its corners")

    flooded: list[Business] = []

    @ee.intervention
    def flood(self, world, days: int = 3):
        """Cordon off the area, and empty its shelves."""
        end = world.now + days * ee.DAY
        world.part(Streets).close_area(world, self.flooded_area, until=end, cordon=True)
        world.schedule(self.recede, at=end)
        area = Polygon(self.flooded_area)
        for business in world.agents(Business):
            if area.contains(Point(business.place.lon, business.place.lat)):
                self.flooded.append(business)
                for offer in business.menu.values():
                    tip = world.open_account(good=offer.item.name, owner=self)
                    world.pay(offer.stock, tip, offer.stock.balance, "spoilage")

    def recede(self, world):
        self.flooded = []

    @ee.metric
    def businesses_flooded(self, world):
        """Businesses under water."""
        return len(self.flooded)


scenario = ee.load("town").extend(Flood)
