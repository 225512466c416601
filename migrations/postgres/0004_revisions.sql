-- One row for each recent revision, so that reading the newest costs the same however many old row versions a long
-- transaction holds on to. An earlier release, which reads `changed_at`, fails here and so serves no vector.
ALTER TABLE state RENAME TO last_state;

-- `stamp` is what the revision's rows have as their `changed_revision`. It is lower than `revision` where other
-- changes committed while an edit of the data was under way.
CREATE TABLE state (
    revision BIGINT NOT NULL CONSTRAINT state_by_revision PRIMARY KEY,
    stamp BIGINT NOT NULL,
    at BIGINT NOT NULL,
    data_revision BIGINT NOT NULL,
    coverage_revision BIGINT NOT NULL,
    modules_revision BIGINT NOT NULL,
    model_version BIGINT
);
INSERT INTO state
    SELECT revision, revision, changed_at, data_revision, coverage_revision, modules_revision, model_version FROM last_state;
CREATE INDEX state_when_overtaken ON state (revision) WHERE stamp < revision;

-- The revisions that an export can go on from. Those before this table were not recorded, so all of them count.
CREATE TABLE exported_revisions (low BIGINT NOT NULL, high BIGINT NOT NULL, PRIMARY KEY (high, low));
INSERT INTO exported_revisions SELECT 0, revision FROM last_state;

DROP TABLE last_state;

-- On PostgreSQL a writer locks one of these rows. `data` is never waited for while `revision` is held.
CREATE TABLE locks (name TEXT PRIMARY KEY);
INSERT INTO locks VALUES ('data'), ('revision');
