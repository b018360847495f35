"""Errors whose message is written for the user. None of them ever holds post text."""


class ExplorerError(Exception):
    """The root of every error that Symptom Explorer raises on purpose."""


class InputError(ExplorerError):
    """A post, file, option or method key cannot be used as given."""


class MethodError(ExplorerError):
    """A method cannot answer any post: its weights, its server or the memory for it is missing."""


def describe(error: BaseException) -> str:
    """Word any error for the user. A library's own message may quote a post, so only its type is given."""
    if isinstance(error, ExplorerError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Close other programs or choose fewer methods."
    if isinstance(error, OSError) and error.strerror:
        return f"The system reported: {error.strerror}. Check the path, its permissions and the free disk space."
    return f"An unexpected {type(error).__name__} stopped the work. Try again; if it repeats, please report it."
