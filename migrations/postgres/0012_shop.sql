-- For each liked item in order, its event's key as a little-endian u32. It is empty if none has a kind.
ALTER TABLE users ADD COLUMN events BYTEA NOT NULL DEFAULT '';
ALTER TABLE archived_histories ADD COLUMN old_events BYTEA NOT NULL DEFAULT '';
ALTER TABLE deferred_clicks ADD COLUMN event TEXT;
CREATE TABLE event_names (name TEXT PRIMARY KEY);

-- The item's users by the day: days since 1970 (i32) and users (u32), little-endian. An upgrade fills it in.
ALTER TABLE popularity ADD COLUMN days BYTEA NOT NULL DEFAULT '';

ALTER TABLE items ADD COLUMN properties TEXT;
CREATE TABLE property_names (name TEXT PRIMARY KEY);

-- The hashes of the Idempotency-Keys that came with interactions in the last day, and of those calls.
CREATE TABLE click_keys (digest TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, accepted BIGINT NOT NULL, at BIGINT NOT NULL);
CREATE INDEX click_keys_by_time ON click_keys (at);

-- The visitors who were merged into each user, also by way of another. What lists a visitor covers the user too.
CREATE TABLE merges (
    into_digest TEXT NOT NULL,
    from_digest TEXT NOT NULL,
    from_key BIGINT,
    revision BIGINT NOT NULL,
    PRIMARY KEY (into_digest, from_digest)
);
CREATE INDEX merges_by_visitor ON merges (from_digest);
CREATE INDEX merges_by_revision ON merges (revision);
