-- One row for each set of modules that has an eraser. The row of a single module shares that module's blob.
ALTER TABLE guards RENAME TO erasers;

-- A set is now audited by the job that fits it.
DELETE FROM jobs WHERE task LIKE '{"kind":"audit_combination"%';
