"""How long work tells its caller how far it is."""

from collections.abc import Callable

# Takes what is being done, how many so far, and of how many.
Progress = Callable[[str, int, int | None], None]
# Takes a message for the user.
Tell = Callable[[str], None]
