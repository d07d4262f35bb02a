"""Our exceptions. Each is an `Error`, and also the built-in kind that callers may expect."""


class Error(Exception):
    """The base of all of Skirret's exceptions."""

    __module__ = "skirret"


class MissingFileError(Error, FileNotFoundError):
    pass


class MissingNameError(Error, AttributeError):
    pass


class ArgumentTypeError(Error, TypeError):
    pass


def require_text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise ArgumentTypeError(f"{what} must be a string, not {type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise Error(f"{what} is not valid text: {value!a}") from None
    return value
