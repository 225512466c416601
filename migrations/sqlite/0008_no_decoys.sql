-- Its one row was the key that decoys were drawn with.
DROP TABLE secrets;

-- These audits measured lists that had decoys. They are made again when their combination is in use.
ALTER TABLE guards DROP COLUMN audits;
DELETE FROM jobs WHERE lane = 'audit';
