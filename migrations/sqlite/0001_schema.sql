-- Times are microseconds since 1970. The two dialects differ only in the name of the bytes type.

-- One row. Every write locks it first, so writes are serial and revisions commit in order.
CREATE TABLE state (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    revision BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    data_revision BIGINT NOT NULL,
    coverage_revision BIGINT NOT NULL,
    modules_revision BIGINT NOT NULL,
    model_version BIGINT
);
INSERT INTO state VALUES (1, 0, 0, 0, 0, 0, NULL);

-- How many keys and version numbers of each kind were handed out, so that none is ever reused.
CREATE TABLE counters (name TEXT PRIMARY KEY, taken BIGINT NOT NULL);

-- A history is 12 bytes an interaction, little-endian: item key (u32), time (i64).
-- It is ordered by time, and equal times by arrival.
CREATE TABLE users (
    user_key BIGINT PRIMARY KEY,
    user_id TEXT NOT NULL UNIQUE,
    changed_revision BIGINT NOT NULL,
    history BLOB NOT NULL
);
CREATE INDEX users_by_change ON users (changed_revision);

-- A digest is the first half of an id's SHA-256, in hexadecimal. The id itself stays only if an
-- export may hold it, and for 30 days, so that the next export can say that it is gone.
CREATE TABLE deleted_users (
    user_key BIGINT PRIMARY KEY,
    digest TEXT NOT NULL,
    user_id TEXT,
    revision BIGINT NOT NULL,
    at BIGINT NOT NULL
);
CREATE INDEX deleted_users_with_id ON deleted_users (at) WHERE user_id IS NOT NULL;
CREATE INDEX deleted_users_by_digest ON deleted_users (digest);
CREATE INDEX deleted_users_by_revision ON deleted_users (revision);

CREATE TABLE items (
    item_key BIGINT PRIMARY KEY,
    item_id TEXT NOT NULL UNIQUE,
    changed_revision BIGINT NOT NULL,
    title TEXT,
    categories TEXT,
    hidden BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX items_by_change ON items (changed_revision);

CREATE TABLE attributes (name TEXT PRIMARY KEY, definition TEXT NOT NULL, census TEXT NOT NULL);

CREATE TABLE labels (
    user_key BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    attribute TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (user_key, attribute)
);

CREATE TABLE blob_chunks (blob BIGINT, position BIGINT, bytes BLOB NOT NULL, PRIMARY KEY (blob, position));

-- `recipe` is NULL for an imported model. A deleted one keeps its row for the report, and loses its blobs.
CREATE TABLE models (
    version BIGINT PRIMARY KEY,
    recipe TEXT,
    report TEXT NOT NULL,
    blob BIGINT NOT NULL,
    checksum TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    deleted_at BIGINT
);

CREATE TABLE modules (
    version BIGINT PRIMARY KEY,
    attribute TEXT NOT NULL,
    model_version BIGINT NOT NULL REFERENCES models,
    recipe TEXT NOT NULL,
    audit TEXT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    blob BIGINT NOT NULL,
    checksum TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- The one module that each attribute has for the active model, in force or not.
CREATE TABLE lineup (attribute TEXT PRIMARY KEY, module_version BIGINT NOT NULL REFERENCES modules);

-- `modules` is the versions in attribute order, such as '3,1'. `audits` is filled when first reported.
CREATE TABLE guards (
    modules TEXT PRIMARY KEY,
    model_version BIGINT NOT NULL REFERENCES models,
    blob BIGINT NOT NULL,
    checksum TEXT NOT NULL,
    audits TEXT
);

-- The three revisions of a request's life are set once each. They say what it covered at any
-- revision, so a replica can catch up from the rows that changed.
CREATE TABLE requests (
    number BIGINT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    attribute TEXT NOT NULL,
    scope TEXT NOT NULL CHECK (scope IN ('everyone', 'users')),
    status TEXT NOT NULL CHECK (status IN ('queued', 'training', 'active', 'failed', 'withdrawn')),
    choice TEXT NOT NULL,
    limits TEXT NOT NULL,
    until_active TEXT,
    reason TEXT,
    idempotency_key TEXT UNIQUE,
    fingerprint TEXT NOT NULL,
    module_version BIGINT REFERENCES modules,
    error TEXT,
    rejected_audit TEXT,
    requested_by TEXT NOT NULL,
    withdrawn_by TEXT,
    created_at BIGINT NOT NULL,
    activated_at BIGINT,
    withdrawn_at BIGINT,
    created_revision BIGINT NOT NULL,
    activated_revision BIGINT,
    withdrawn_revision BIGINT,
    changed_revision BIGINT NOT NULL
);
CREATE INDEX requests_by_status ON requests (status, attribute);
CREATE INDEX requests_by_scope ON requests (scope, number);
CREATE INDEX requests_by_change ON requests (changed_revision);

-- By digest, since a request may name a user who is not known yet, and outlives one who is deleted.
CREATE TABLE coverage (
    request BIGINT NOT NULL REFERENCES requests,
    digest TEXT NOT NULL,
    user_id TEXT,
    removed_revision BIGINT,
    PRIMARY KEY (request, digest)
);
CREATE INDEX coverage_by_user ON coverage (digest);
CREATE INDEX coverage_by_removal ON coverage (removed_revision) WHERE removed_revision IS NOT NULL;

-- A request's job has the request's id.
CREATE TABLE jobs (
    number BIGINT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    task TEXT NOT NULL,
    lane TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    requested_by TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    lease TEXT,
    lease_until BIGINT,
    model_version BIGINT,
    module_version BIGINT,
    error TEXT,
    rejected_audit TEXT,
    created_at BIGINT NOT NULL,
    finished_at BIGINT
);
CREATE INDEX jobs_by_status ON jobs (status, lane, number);

-- Append-only, and free of user ids.
CREATE TABLE events (
    number BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    kind TEXT NOT NULL,
    request_id TEXT,
    attribute TEXT,
    module_version BIGINT,
    model_version BIGINT
);
CREATE INDEX events_by_revision ON events (revision);
CREATE INDEX events_by_kind ON events (kind, number);
