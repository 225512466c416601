-- 1 once a cleared label has been set again. The row stays, so that a ledger can tell that from a lost correction.
ALTER TABLE corrections ADD COLUMN is_lifted BIGINT NOT NULL DEFAULT 0;

-- A property is here for as long as any item has it.
DROP TABLE property_names;
CREATE TABLE properties (name TEXT PRIMARY KEY, items BIGINT NOT NULL);
INSERT INTO properties SELECT key, COUNT(*) FROM items, json_each(CAST(items.properties AS json)) GROUP BY key;
