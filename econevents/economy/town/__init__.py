"""The town: residents, tourists and businesses on a real map."""
