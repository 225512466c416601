"""What can go wrong, each with a stable `code`."""

from recuse.records import RequestRecord


class RecuseError(Exception):
    """`code` is one of the service's, or `unreachable`, `timeout`, `invalid_export`, `wrong_vectors` or
    `audit_failed`.
    """

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(f"{code}: {detail}")
        self.code = code
        self.detail = detail

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickling must not call `__init__`, whose arguments differ from `args`."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class ApiError(RecuseError):
    """The service refused a call."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.status = status


class RequestFailed(RecuseError):
    """An unlearning request is stored, and is not active. `request` is its record."""

    def __init__(self, request: RequestRecord) -> None:
        if error := request["error"]:
            super().__init__(error["code"], error["detail"])
        else:
            code = "cancelled" if request["status"] == "withdrawn" else "timeout"
            super().__init__(code, f"the request {request['id']} is {request['status']}")
        self.request = request
