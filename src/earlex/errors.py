"""The error that users see."""


class EarlexError(Exception):
    """A problem with the user's input or set-up. The message is one line, and names the cause."""
