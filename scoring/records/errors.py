class ConflictError(Exception):
    """The records' present state does not allow what was asked."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
