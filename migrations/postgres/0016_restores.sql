-- 1 once a cleared label has been set again. The row stays, so that a ledger can tell that from a lost correction.
ALTER TABLE corrections ADD COLUMN is_lifted BIGINT NOT NULL DEFAULT 0;
-- That of the event which logged it. It is 0 until its transaction has a revision.
ALTER TABLE corrections ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
UPDATE corrections SET revision = -1;
CREATE INDEX corrections_to_log ON corrections (revision) WHERE revision = 0;

-- A property is here for as long as any item has it. `typing` is its type in JSON, which an upgrade fills in. It stays
-- NULL for one that an earlier release stored with mixed types.
DROP TABLE property_names;
CREATE TABLE properties (name TEXT PRIMARY KEY, items BIGINT NOT NULL, typing TEXT);
INSERT INTO properties SELECT key, COUNT(*), NULL FROM items, json_each(CAST(items.properties AS json)) GROUP BY key;

-- When each setting last changed. One that is not here did so at the newest `settings_changed` event, if ever.
CREATE TABLE setting_times (name TEXT PRIMARY KEY, at BIGINT NOT NULL);
