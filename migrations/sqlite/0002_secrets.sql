-- Keys that outlive the model that they were first needed for. No route shows one.
CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
