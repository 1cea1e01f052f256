"""The one exception that users are meant to see."""


class Refusal(Exception):
    """labelwh will not go on. The message names the place, the cause and the way out."""
