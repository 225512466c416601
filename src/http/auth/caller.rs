//! Who is calling, and what their role lets them do.

use itertools::Itertools;
use recuse_core::error::{Code, Error, Result};
use recuse_store::{Actor, Grant, Role};
use strum::VariantArray;

#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    /// Asking about one's own key. Every role has this.
    Identity,
    Lists,
    /// Asking for lists that depend on a stored history beyond the vector.
    Histories,
    /// Posting interactions, and merging visitors.
    Interactions,
    /// Reading and writing items, and setting labels.
    Feeds,
    /// Clearing labels.
    Labels,
    /// Getting users' vectors, as served.
    Embeddings,
    /// Sending vectors of one's own.
    Vectors,
    Evidence,
    Objections,
    /// Deleting and correcting a person's data.
    Corrections,
    /// Getting all that is held about a person. A key of any other role has it with `may_disclose`.
    Disclosure,
    Everything,
}

impl Permission {
    pub fn roles(self) -> &'static [Role] {
        match self {
            Self::Identity => Role::VARIANTS,
            Self::Lists => &[Role::Read, Role::Serve, Role::Erase, Role::Admin],
            Self::Histories => &[Role::Serve, Role::Erase, Role::Admin],
            Self::Interactions => &[Role::Serve, Role::Erase, Role::Data, Role::Admin],
            Self::Feeds => &[Role::Data, Role::Admin],
            Self::Labels => &[Role::Data, Role::Officer, Role::Admin],
            Self::Embeddings => &[Role::Read, Role::Erase, Role::Admin],
            Self::Vectors => &[Role::Erase, Role::Admin],
            Self::Evidence => &[Role::Auditor, Role::Officer, Role::Admin],
            Self::Objections | Self::Corrections => &[Role::Officer, Role::Admin],
            Self::Disclosure | Self::Everything => &[Role::Admin],
        }
    }
}

#[derive(Clone)]
pub struct Caller {
    pub actor: Actor,
    pub grant: Grant,
}

impl Caller {
    pub fn may(&self, permission: Permission) -> bool {
        permission.roles().contains(&self.grant.role)
            || (permission == Permission::Disclosure && self.grant.may_disclose)
    }
    /// Refuses a caller whose role lacks `permission`. `what` names the action in the error message.
    pub fn require(&self, permission: Permission, what: &str) -> Result<()> {
        if let (Permission::Histories | Permission::Interactions, Some(max_depth)) = (permission, self.grant.max_depth)
        {
            // It could dislike each top of the list in turn, and read the whole history from what never comes up.
            return Err(closed_by_depth(max_depth, what));
        } else if self.may(permission) {
            return Ok(());
        } else if permission == Permission::Disclosure {
            return Err(Code::Forbidden
                .because("a disclosure shows labels, so it needs the admin key, or one made with --may-disclose"));
        }
        let roles = permission.roles().iter().map(|role| format!("`{role}`")).join(" or ");
        Err(Code::Forbidden.because(format!(
            "this key has the role `{}`; {what} needs the admin key, or one with the role {roles}",
            self.grant.role
        )))
    }
}

pub fn closed_by_depth(max_depth: u32, what: &str) -> Error {
    Code::Forbidden.because(format!("this key sees only the top {max_depth} of a list, so {what} is closed to it"))
}
