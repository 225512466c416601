-- `hash` chains each event to the one before, and `seal` is a digest of the records that it is about. The events that
-- are there already get neither: the setting `chain_start` holds one hash for them all.
ALTER TABLE events ADD COLUMN detail TEXT;
ALTER TABLE events ADD COLUMN seal TEXT;
ALTER TABLE events ADD COLUMN hash TEXT;
CREATE INDEX events_by_request ON events (request_id, number) WHERE request_id IS NOT NULL;

-- So that the loss of the newest events shows.
ALTER TABLE state ADD COLUMN last_event BIGINT NOT NULL DEFAULT 0;
UPDATE state SET last_event = (SELECT COALESCE(MAX(number), 0) FROM events);

-- The values are JSON.
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- A request that a sync filed has its source. Its users may have a time of receipt and a reference.
ALTER TABLE requests ADD COLUMN source TEXT;
CREATE INDEX requests_by_source ON requests (source) WHERE source IS NOT NULL;
ALTER TABLE coverage ADD COLUMN received_at BIGINT;
ALTER TABLE coverage ADD COLUMN reference TEXT;

-- `digest` is the key's SHA-256. A revoked key stays, since the log names it.
CREATE TABLE access_keys (
    digest TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    max_depth BIGINT,
    created_at BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_revision BIGINT NOT NULL,
    revoked_at BIGINT,
    revoked_revision BIGINT
);
CREATE UNIQUE INDEX access_keys_by_name ON access_keys (name) WHERE revoked_at IS NULL;
