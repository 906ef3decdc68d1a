"""Starting a scenario of your own."""
