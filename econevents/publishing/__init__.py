"""A study or a fit as a replication package: `econevents publish`."""
