//! Who is calling, and what their role lets them do.

use itertools::Itertools;
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, Role};
use strum::VariantArray;

#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    /// Any key has it.
    Identity,
    /// And interactions.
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
    /// `what` is the subject of the refusal.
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
