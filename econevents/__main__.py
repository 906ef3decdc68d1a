"""`python -m econevents` is the command line."""

from econevents.cli import main

main()
