-- `checksum` is that of the weights as they were first stored, and the log seals it. If an upgrade has rewritten them
-- since, this is the checksum of the bytes that are stored now.
ALTER TABLE models ADD COLUMN converted_checksum TEXT;
