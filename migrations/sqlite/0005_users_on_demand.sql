-- A model's user vectors lie apart from its blob, so that a replica reads one user's and a job its sample's. Both are
-- little-endian f32; `samples` holds any number of further vectors. A model of stored format 1 has them in its blob.
CREATE TABLE user_vectors (
    blob BIGINT NOT NULL,
    user_key BIGINT NOT NULL,
    vector BLOB NOT NULL,
    samples BLOB NOT NULL,
    vector_checksum BIGINT NOT NULL,
    PRIMARY KEY (blob, user_key)
);

-- The older part of a long history, which a click need not write again. An entry in `users` replaces one here.
CREATE TABLE archived_histories (
    user_key BIGINT PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    old_history BLOB NOT NULL,
    old_dislikes BLOB NOT NULL
);

-- How many users like each item, and the keys of the first few, as little-endian u32.
CREATE TABLE popularity (
    item_key BIGINT PRIMARY KEY,
    users BIGINT NOT NULL,
    first_users BLOB NOT NULL,
    changed_revision BIGINT NOT NULL
);
CREATE INDEX popularity_by_change ON popularity (changed_revision);

-- The users who like any item. While this row is missing, `popularity` is still to be filled from the histories.
INSERT INTO counters SELECT 'active_users', 0 WHERE NOT EXISTS (SELECT 1 FROM users);

-- Interactions that came while an import held the lock on the data. The next edit merges them.
CREATE TABLE deferred_clicks (
    number BIGINT PRIMARY KEY,
    user_id TEXT NOT NULL,
    item_id TEXT NOT NULL,
    at BIGINT NOT NULL,
    liked BIGINT NOT NULL,
    changed_revision BIGINT NOT NULL
);
CREATE INDEX deferred_clicks_by_user ON deferred_clicks (user_id);
CREATE INDEX deferred_clicks_by_change ON deferred_clicks (changed_revision);
