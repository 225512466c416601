"""A client for recuse, its exported erasers in NumPy, and its audit of your own vectors."""

from recuse.auditing import audit
from recuse.client import Client
from recuse.eraser import Eraser
from recuse.errors import ApiError, RecuseError, RequestFailed

__all__ = ["ApiError", "Client", "Eraser", "RecuseError", "RequestFailed", "audit"]
