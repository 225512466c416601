-- A rollout gives a share of the people another model, or one more erased attribute. At most one is open: `preparing`
-- or `running`. `known_users` is how many user keys had been given out at its start. `findings` are stored once it has ended.
CREATE TABLE rollouts (
    number BIGINT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    share REAL NOT NULL,
    salt BIGINT NOT NULL,
    model_version BIGINT,
    attribute TEXT,
    control_model_version BIGINT NOT NULL,
    status TEXT NOT NULL,
    requested_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    started_at BIGINT,
    known_users BIGINT,
    ended_at BIGINT,
    ending TEXT,
    error TEXT,
    findings TEXT
);
