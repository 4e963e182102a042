"""The two ways in which lassocheck refuses its input."""


class Refusal(Exception):
    """The user can fix this. The message names the cause and the way forward."""


class Unreadable(Refusal):
    """One submission cannot be read. It gets this reason and no score."""
