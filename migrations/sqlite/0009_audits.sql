-- Audits of what was in force, on the data of their day. `modules` is as in `guards`.
CREATE TABLE audits (
    number BIGINT PRIMARY KEY,
    model_version BIGINT NOT NULL,
    modules TEXT NOT NULL,
    attribute TEXT NOT NULL,
    revision BIGINT NOT NULL,
    audit TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
