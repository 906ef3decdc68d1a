"""Maps, routing and movement."""
