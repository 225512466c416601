-- An upgrade gives the earlier deletions their receipts.
ALTER TABLE deleted_users ADD COLUMN receipt TEXT;
ALTER TABLE deleted_users ADD COLUMN deleted_by TEXT;
UPDATE deleted_users SET deleted_by =
    (SELECT MIN(actor) FROM events WHERE kind = 'user_deleted' AND events.revision = deleted_users.revision);
CREATE UNIQUE INDEX deleted_users_by_receipt ON deleted_users (receipt);

ALTER TABLE access_keys ADD COLUMN may_disclose BIGINT NOT NULL DEFAULT 0;

-- What a model, or some of its modules, was fitted on: the data of `read_revision`, in which the users' keys were under
-- `known_users`. `revision` is that of the event which seals the row, or 0.
CREATE TABLE fits (
    model_version BIGINT NOT NULL,
    read_revision BIGINT NOT NULL,
    known_users BIGINT NOT NULL,
    revision BIGINT NOT NULL
);
-- When an earlier training read its data is not known, so it is taken to have been a day before the model was stored.
INSERT INTO fits SELECT version, COALESCE((SELECT MAX(revision) FROM events WHERE at < created_at - 86400000000), 0),
    COALESCE((SELECT taken FROM counters WHERE name = 'users'), 0), 0 FROM models;
