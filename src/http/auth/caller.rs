//! Who is calling, and what their role lets them do.

use itertools::Itertools;
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, Role};
use strum::VariantArray;

#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    /// Asking about one's own key. Every role has this.
    Identity,
    /// Getting lists, and posting interactions.
    Lists,
    Vectors,
    Evidence,
    Objections,
    Everything,
}

impl Permission {
    pub fn roles(self) -> &'static [Role] {
        match self {
            Self::Identity => Role::VARIANTS,
            Self::Lists => &[Role::Serve, Role::Erase, Role::Admin],
            Self::Vectors => &[Role::Erase, Role::Admin],
            Self::Evidence => &[Role::Auditor, Role::Officer, Role::Admin],
            Self::Objections => &[Role::Officer, Role::Admin],
            Self::Everything => &[Role::Admin],
        }
    }
}

#[derive(Clone)]
pub struct Caller {
    pub actor: Actor,
    pub role: Role,
    pub max_depth: Option<u32>,
}

impl Caller {
    /// Refuses a caller whose role lacks `permission`. `what` names the action in the error message.
    pub fn require(&self, permission: Permission, what: &str) -> Result<()> {
        if permission.roles().contains(&self.role) {
            return Ok(());
        }
        let roles = permission.roles().iter().map(|role| format!("`{role}`")).join(" or ");
        Err(Code::Forbidden.because(format!(
            "this key has the role `{}`; {what} needs the admin key, or one with the role {roles}",
            self.role
        )))
    }
}
