"""The service's JSON, as far as a client needs it. Each class has the name of its schema in `openapi.yaml`."""

from typing import Any, Literal, NotRequired, Required, TypedDict

Method = Literal["pau", "leace", "pau-paper", "dp"]
Status = Literal["queued", "training", "active", "failed", "withdrawn"]


class Erased(TypedDict):
    attribute: str
    module_version: int


class Recommendation(TypedDict):
    item_id: str
    score: float
    title: NotRequired[str]
    because: NotRequired[list[str]]


class Recommendations(TypedDict):
    user_id: str | None
    items: list[Recommendation]
    next_cursor: str | None
    source: Literal["model", "popular"]
    model_version: int | None
    erased: list[Erased]


class ListBody(TypedDict, total=False):
    """The options of a list."""

    k: int
    offset: int
    cursor: str
    exclude: list[str]
    allow: list[str]
    category: str | list[str]
    where: str | list[str]
    pin: list[str]
    max_per_category: int
    days: int
    at: str | float
    include_seen: bool
    calibrate: float
    explain: bool


class RowBody(ListBody, total=False):
    """One row of a page, with the options of any list."""

    kind: Required[Literal["for_you", "trending", "similar", "because"]]
    name: str
    # For the kind `similar`.
    item_id: str


class PageRow(TypedDict):
    name: str | None
    items: list[Recommendation]
    next_cursor: str | None
    source: Literal["model", "popular"]
    because: str | None
    because_title: NotRequired[str]
    warnings: NotRequired[list[str]]
    error: NotRequired["Error"]


class FilledPage(TypedDict):
    user_id: str | None
    rows: list[PageRow]
    model_version: int | None
    erased: list[Erased]


class NewInteraction(TypedDict, total=False):
    user_id: Required[str | int]
    item_id: Required[str | int]
    event: str
    # An RFC 3339 time or a Unix time.
    timestamp: str | float
    liked: bool
    rating: float


class ItemEdit(TypedDict, total=False):
    """What it leaves out stays as it is."""

    item_id: Required[str | int]
    title: str | None
    categories: list[str] | None
    properties: dict[str, str | float | bool | list[str] | None] | None
    hidden: bool


class Item(TypedDict):
    item_id: str
    title: str | None
    categories: list[str]
    properties: dict[str, str | float | bool | list[str]]
    hidden: bool


class Limits(TypedDict, total=False):
    max_attack_auc: float
    max_list_auc: float
    min_ndcg_kept: float


class NewRequest(TypedDict, total=False):
    """The options of an unlearning request."""

    method: Method
    params: dict[str, float]
    limits: Limits
    until_active: Literal["popular", "unchanged"]
    reason: str


class ObjectionRow(TypedDict, total=False):
    user_id: Required[str | int]
    attribute: Required[str]
    # An RFC 3339 time or a Unix time.
    received_at: str | float
    reference: str


class ObjectionChange(TypedDict):
    user_id: str | None
    attribute: str
    change: Literal["added", "removed", "refiled"]


class DeletionReceipt(TypedDict):
    receipt: str
    deleted_at: str
    deleted_by: str
    models_holding: list[int]
    status: Literal["pending", "complete"]
    next_steps: list[str]


class Synced(TypedDict):
    added: int
    removed: int
    unchanged: int
    unknown_users: int
    needs_force: bool
    changes: list[ObjectionChange]
    version: int


class Error(TypedDict):
    code: str
    detail: str


class Estimate(TypedDict):
    value: float
    low: float
    high: float


class Audit(TypedDict):
    summary: list[str]
    exposure_gap_before: float | None
    exposure_gap_after: float | None
    exposure_gap_by_chance: float | None
    exposure: dict[str, Any] | None
    attack_auc_before: float | None
    attack_auc_after: float | None
    attack_auc_by_chance: float | None
    list_auc_before: float | None
    list_auc_after: float | None
    long_list_auc_before: float | None
    long_list_auc_after: float | None
    probe_auc_before: float | None
    probe_auc_after: float | None
    repeated_auc_before: float | None
    repeated_auc_after: float | None
    repeated_list_auc_before: float | None
    repeated_list_auc_after: float | None
    ndcg_kept: Estimate | None
    in_sample: bool
    verdict: Literal["reduced", "not_reduced", "inconclusive"]
    verdict_reason: str
    attackers: list[dict[str, Any]]
    unmeasured: dict[str, str]
    warnings: list[str]
    # From `audit` only: how its input was read.
    notes: NotRequired[list[str]]


class RequestRecord(TypedDict):
    id: str
    attribute: str
    status: Status
    users: list[str] | None
    unknown_users: int
    module_version: int | None
    error: Error | None
    audit: Audit | None
    warnings: list[str]
    created_at: str
    activated_at: str | None
    withdrawn_at: str | None


class Rollout(TypedDict):
    id: str
    share: float
    model_version: int | None
    erase: str | None
    status: Literal["preparing", "running", "ended", "failed"]
    error: Error | None
    ending: Literal["stopped", "adopted", "overtaken"] | None
    started_at: str | None
    ended_at: str | None


class EventResult(TypedDict):
    # `None` for all kinds together.
    event: str | None
    control: float
    treated: float
    lift: Estimate | None


class RolloutResults(Rollout):
    summary: str | None
    results: list[EventResult]
    over_time: list[dict[str, Any]]
    warnings: list[str]
