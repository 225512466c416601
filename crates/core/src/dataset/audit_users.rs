use super::ids::UserKey;
use crate::numeric::mix;

/// Changing it would let stored modules be audited on users that they were fitted on.
const AUDIT_SALT: u64 = 0xA0D1_7001;
/// One user in this many is an audit user.
const AUDIT_ONE_IN: u64 = 4;

/// The users whom no eraser is fitted on. They are the same throughout a database's life.
pub fn is_audit_user(user: UserKey) -> bool {
    mix(AUDIT_SALT, user.0.into()).is_multiple_of(AUDIT_ONE_IN)
}
