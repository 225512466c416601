-- Every audit but a module's own: the first of a combination, and the `repeated` ones on later data. `modules` is as in
-- `guards`. `revision` is the one that was audited, and `stored_revision` that of the event which seals the row.
CREATE TABLE audits (
    number BIGINT PRIMARY KEY,
    model_version BIGINT NOT NULL,
    modules TEXT NOT NULL,
    attribute TEXT NOT NULL,
    revision BIGINT NOT NULL,
    audit TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    repeated BIGINT NOT NULL,
    stored_revision BIGINT NOT NULL
);
