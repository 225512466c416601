-- Each id gets a log of all its events. An upgrade fills the logs from `old_histories` and `deferred_clicks`, and then
-- drops those two tables.
CREATE TABLE old_histories AS SELECT * FROM users LEFT JOIN archived_histories USING (user_key);
CREATE INDEX old_histories_by_user ON old_histories (user_key);
DROP TABLE archived_histories;
ALTER TABLE users DROP COLUMN history;
ALTER TABLE users DROP COLUMN dislikes;
ALTER TABLE users DROP COLUMN events;

ALTER TABLE users ADD COLUMN digest TEXT;
-- The digest of the person for whom the tally counts this id, unless that is its own. It follows `linked_ids`.
ALTER TABLE users ADD COLUMN counted_for TEXT;
-- As `changed_revision`, but without the changes that only moved clicks into the log. `last_click` tells of those.
ALTER TABLE users ADD COLUMN edited_revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN last_click BIGINT NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN event_count BIGINT NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN log BLOB NOT NULL DEFAULT x'';
CREATE UNIQUE INDEX users_by_digest ON users (digest);
CREATE INDEX users_by_person ON users (counted_for) WHERE counted_for IS NOT NULL;

-- The events that came over HTTP since the last tally, which moves them into the logs. `number` rises in the order of
-- the commits. `packed` is a log of this one event, and `call` the place of its call among those that shared a commit.
CREATE TABLE clicks (
    number BIGINT PRIMARY KEY,
    digest TEXT NOT NULL,
    user_id TEXT NOT NULL,
    item_id TEXT NOT NULL,
    event TEXT NOT NULL,
    packed BLOB NOT NULL,
    call BIGINT NOT NULL
);
CREATE INDEX clicks_by_user ON clicks (digest);
UPDATE locks SET name = 'clicks' WHERE name = 'deferred';

-- Each id that has been in a merge. `merged_into` is its one link, and `person` the id at the end of those links.
-- `revision` and `at` are those of the merge that made the link, or of its undoing. They are 0 if there was none, or if
-- an upgrade made the link. The id goes when its person is deleted, and the link stays, for their requests' sake.
CREATE TABLE linked_ids (
    digest TEXT PRIMARY KEY,
    user_id TEXT,
    merged_into TEXT,
    person TEXT NOT NULL,
    revision BIGINT NOT NULL,
    at BIGINT NOT NULL,
    changed_revision BIGINT NOT NULL
);
CREATE INDEX linked_ids_by_person ON linked_ids (person);
CREATE INDEX linked_ids_by_change ON linked_ids (changed_revision);
-- It is never written again. The log seals some of its rows, and it tells which keys' histories were moved.
ALTER TABLE merges RENAME TO old_merges;

-- When a merge is undone, each request that covered the person gets a row for the side that it did not list.
-- `added_revision` is 0 for the users whom the request was filed with.
ALTER TABLE coverage RENAME TO old_coverage;
CREATE TABLE coverage (
    request BIGINT NOT NULL REFERENCES requests,
    digest TEXT NOT NULL,
    user_id TEXT,
    removal BIGINT,
    received_at BIGINT,
    reference TEXT,
    reference_hash TEXT,
    added_revision BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (request, digest, added_revision)
);
INSERT INTO coverage SELECT request, digest, user_id, removal, received_at, reference, reference_hash, 0 FROM old_coverage;
DROP TABLE old_coverage;
CREATE INDEX coverage_by_user ON coverage (digest);
CREATE INDEX coverage_by_removal ON coverage (removal) WHERE removal IS NOT NULL;
CREATE INDEX coverage_by_addition ON coverage (added_revision) WHERE added_revision > 0;

-- All the ids of a deleted person have one receipt.
DROP INDEX deleted_users_by_receipt;
CREATE INDEX deleted_users_by_receipt ON deleted_users (receipt);

-- The interactions that were deleted and the labels that were cleared, so that no import brings them back.
-- `subject` is a hash of the user with the item or the attribute.
CREATE TABLE corrections (digest TEXT, subject TEXT, at BIGINT NOT NULL, PRIMARY KEY (digest, subject));

-- One row, in JSON: the rules for events by which `popularity` is counted. They follow the settings at the next tally.
CREATE TABLE tallied_rules (rules TEXT NOT NULL);
INSERT INTO tallied_rules VALUES ('{"kinds":{},"min_rating":null}');

-- The items that a model was not trained on, and that have been placed from histories. `neighbours` holds the keys of
-- the trained items that stood beside it, as little-endian u32.
CREATE TABLE placements (
    model_version BIGINT NOT NULL,
    item_key BIGINT NOT NULL,
    neighbours BLOB NOT NULL,
    changed_revision BIGINT NOT NULL,
    PRIMARY KEY (model_version, item_key)
);
CREATE INDEX placements_by_change ON placements (changed_revision);

-- Users whom a model rests on, though `fits` may not say so: those of its placements, and the deleted ones that an
-- imported model's files still had.
CREATE TABLE model_users (user_key BIGINT, model_version BIGINT, PRIMARY KEY (user_key, model_version));

-- The trainings and fits under way. Each has read the data no earlier than `revision`, and is alive until `until`.
CREATE TABLE builds (id BIGINT PRIMARY KEY, revision BIGINT NOT NULL, until BIGINT NOT NULL);
