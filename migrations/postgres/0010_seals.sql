-- A sync marks the users whom it takes off before it knows its revision. So the mark is an id, and this has its revision.
CREATE TABLE removals (removal BIGINT PRIMARY KEY, revision BIGINT NOT NULL UNIQUE);
INSERT INTO removals SELECT DISTINCT removed_revision, removed_revision FROM coverage WHERE removed_revision IS NOT NULL;
ALTER TABLE coverage RENAME COLUMN removed_revision TO removal;

INSERT INTO locks VALUES ('lists'), ('deferred');
INSERT INTO counters SELECT 'requests', COALESCE(MAX(number), 0) FROM requests;
UPDATE jobs SET lane = 'change' WHERE lane = 'erasure' AND id NOT IN (SELECT id FROM requests);

-- The revision whose event seals the guard, or 0 if it is older than this column.
ALTER TABLE guards ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;

-- What the deletion of a user removes leaves its hash, so that the seals still hold.
ALTER TABLE coverage ADD COLUMN reference_hash TEXT;
ALTER TABLE requests ADD COLUMN reason_hash TEXT;
CREATE TABLE deleted_vectors (blob BIGINT, user_key BIGINT, hash TEXT NOT NULL, PRIMARY KEY (blob, user_key));

-- Of the hashes of a model's rows in `user_vectors` and `deleted_vectors`.
ALTER TABLE models ADD COLUMN vectors_checksum TEXT;
