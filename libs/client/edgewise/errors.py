from edgewise.models.common import Problem


class EdgewiseError(Exception):
    """The base of everything that the client raises."""


class Unreachable(EdgewiseError):
    """No reply came. A request that changes something may or may not have taken effect."""


class Refused(EdgewiseError):
    """The server answered with a problem document."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.detail)
        self.problem = problem
        self.code = problem.code
        self.status = problem.status
