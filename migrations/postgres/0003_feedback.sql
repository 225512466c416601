-- The items that the user has seen and not liked, packed like `history`.
ALTER TABLE users ADD COLUMN dislikes BYTEA NOT NULL DEFAULT '';

-- A vector that a caller gave, as little-endian f32. It means something to that one model version only.
ALTER TABLE items ADD COLUMN vector BYTEA;
ALTER TABLE items ADD COLUMN vector_model BIGINT;
