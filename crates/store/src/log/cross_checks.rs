//! What must hold between the log and the records, where a seal cannot say it: the columns that change, and rows that no event is about.

/// Pairs of a query for records that contradict the log, and a message in which `{}` is the query's first column.
pub const CROSS_CHECKS: &[(&str, &str)] = &[
    (
        "SELECT id FROM requests WHERE changed_revision <> COALESCE(withdrawn_revision, activated_revision, created_revision)",
        "request {} is marked so that replicas may pass it over",
    ),
    (
        "SELECT 'requests' FROM (SELECT * FROM state ORDER BY revision DESC LIMIT 1) AS newest
         WHERE coverage_revision < (SELECT MAX(activated_revision) FROM requests)",
        "the {} are marked so that replicas may pass them over",
    ),
    (
        "SELECT CAST(number AS TEXT) FROM events WHERE kind = 'user_deleted' AND NOT EXISTS
         (SELECT 1 FROM deleted_users WHERE deleted_users.revision = events.revision)",
        "the user whom event {} deleted is not among the deleted",
    ),
    (
        "SELECT 'settings' WHERE COALESCE((SELECT value FROM settings WHERE name = 'operator'), '') <>
         COALESCE((SELECT detail FROM events WHERE kind = 'settings_changed' ORDER BY number DESC LIMIT 1), '')",
        "the {} are not those that the log has",
    ),
    (
        "SELECT request_id FROM events WHERE request_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM requests WHERE id = request_id)",
        "request {} is in the log, and not among the requests",
    ),
    (
        "SELECT id FROM coverage JOIN requests ON number = request WHERE removal IS NOT NULL AND NOT EXISTS
            (SELECT 1 FROM events JOIN removals USING (revision)
            WHERE request_id = id AND removals.removal = coverage.removal AND kind = 'user_removed_from_request')",
        "a user was taken off request {} without an event",
    ),
    (
        "SELECT CAST(version AS TEXT) FROM modules WHERE NOT EXISTS
         (SELECT 1 FROM events WHERE kind IN ('module_activated', 'module_stored') AND module_version = version)",
        "module {} is not in the log",
    ),
    (
        "SELECT attribute FROM lineup WHERE module_version <> COALESCE((SELECT module_version FROM events
         WHERE kind = 'module_activated' AND events.attribute = lineup.attribute ORDER BY number DESC LIMIT 1), 0)",
        "the current module for `{}` is not the one that the log has",
    ),
    (
        "SELECT id FROM requests WHERE status = 'active' AND attribute <> '*' AND NOT EXISTS
         (SELECT 1 FROM lineup WHERE lineup.attribute = requests.attribute AND lineup.module_version = requests.module_version)",
        "request {} is active, and its module is not the current one",
    ),
    (
        "SELECT CAST(version AS TEXT) FROM models WHERE NOT EXISTS
         (SELECT 1 FROM events WHERE kind = 'model_stored' AND model_version = version)",
        "model {} is not in the log",
    ),
    (
        "SELECT 'active' FROM (SELECT * FROM state ORDER BY revision DESC LIMIT 1) AS newest WHERE COALESCE(model_version, 0) <>
         COALESCE((SELECT model_version FROM events WHERE kind = 'model_activated' ORDER BY number DESC LIMIT 1), 0)",
        "the {} model is not the one that the log has",
    ),
    (
        "SELECT name FROM access_keys WHERE NOT EXISTS (SELECT 1 FROM events WHERE kind = 'key_created' AND revision = created_revision)",
        "the key `{}` is not in the log",
    ),
    (
        "SELECT detail FROM events WHERE kind = 'key_revoked' AND NOT EXISTS
         (SELECT 1 FROM access_keys WHERE revoked_revision = revision AND revoked_at = at)",
        "the key {} is revoked in the log, and not among the keys",
    ),
    (
        "SELECT name FROM access_keys WHERE (revoked_at IS NOT NULL OR revoked_revision IS NOT NULL) AND NOT EXISTS
            (SELECT 1 FROM events WHERE kind = 'key_revoked' AND revision = revoked_revision AND at = revoked_at)",
        "the key `{}` is revoked, and not in the log",
    ),
    (
        "SELECT CAST(version AS TEXT) FROM models WHERE COALESCE(deleted_at, -1) <>
            COALESCE((SELECT MIN(at) FROM events WHERE kind = 'model_deleted' AND model_version = version), -1)",
        "model {} differs from the log in its deletion",
    ),
    (
        "SELECT modules FROM erasers WHERE revision <> 0 AND NOT EXISTS (SELECT 1 FROM events
            WHERE events.revision = erasers.revision AND kind IN ('module_activated', 'module_stored', 'model_activated', 'eraser_stored'))",
        "the eraser of modules {} is not in the log",
    ),
    (
        "SELECT CAST(number AS TEXT) FROM audits WHERE NOT EXISTS
            (SELECT 1 FROM events WHERE events.revision = stored_revision AND kind = 'audit_stored')",
        "audit {} is not in the log",
    ),
    (
        "SELECT CAST(revision AS TEXT) FROM deleted_users WHERE NOT EXISTS
            (SELECT 1 FROM events WHERE events.revision = deleted_users.revision AND kind = 'user_deleted')",
        "the deletion at revision {} is not in the log",
    ),
    (
        "SELECT CAST(revision AS TEXT) FROM deleted_users JOIN users USING (user_key)",
        "the user who was deleted at revision {} is stored again",
    ),
    (
        "SELECT CAST(version AS TEXT) FROM deleted_vectors JOIN models USING (blob) WHERE NOT EXISTS
            (SELECT 1 FROM deleted_users WHERE deleted_users.user_key = deleted_vectors.user_key)",
        "model {} has lost the vector of a user who was not deleted",
    ),
    (
        "SELECT id FROM coverage JOIN requests ON number = request WHERE (user_id IS NULL AND added_revision = 0 OR reference_hash IS NOT NULL)
            AND NOT EXISTS (SELECT 1 FROM deleted_users WHERE deleted_users.digest = coverage.digest)",
        "request {} has lost the id or the reference of a user who was not deleted",
    ),
    (
        "SELECT id FROM requests WHERE (error IS NOT NULL OR rejected_audit IS NOT NULL) AND NOT EXISTS
            (SELECT 1 FROM events WHERE request_id = id AND kind = 'request_failed')",
        "request {} has an error, and has not failed in the log",
    ),
    (
        "SELECT id FROM requests WHERE reason_hash IS NOT NULL AND NOT EXISTS
            (SELECT 1 FROM events WHERE request_id = id AND kind = 'reason_removed')",
        "request {} has lost its reason without an event",
    ),
    (
        "SELECT CAST(number AS TEXT) FROM events WHERE kind IN ('users_merged', 'merge_undone') AND detail IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM linked_ids WHERE digest = substr(detail, 1, 32) AND linked_ids.revision >= events.revision)",
        "the merge of event {} is not among the links",
    ),
    (
        "SELECT CAST(revision AS TEXT) FROM linked_ids WHERE revision <> 0 AND NOT EXISTS (SELECT 1 FROM events
            WHERE events.revision = linked_ids.revision AND (detail = digest || ' into ' || merged_into
                OR merged_into IS NULL AND kind = 'merge_undone' AND substr(detail, 1, 32) = digest))",
        "the link of revision {} is not the one that the log has",
    ),
    (
        "SELECT digest FROM linked_ids AS own
            WHERE person <> COALESCE((SELECT person FROM linked_ids WHERE digest = own.merged_into), digest)",
        "the id with the digest {} counts for another person than its link says",
    ),
    (
        "SELECT id FROM rollouts WHERE (started_at IS NOT NULL OR status = 'running') AND NOT EXISTS
            (SELECT 1 FROM events WHERE kind = 'rollout_started' AND at = started_at AND substr(detail, 9, 36) = id
                AND COALESCE(events.model_version, 0) = COALESCE(rollouts.model_version, 0)
                AND COALESCE(events.attribute, '') = COALESCE(rollouts.attribute, ''))",
        "rollout {} is not the one that the log has",
    ),
];
