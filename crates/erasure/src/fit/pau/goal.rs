use recuse_core::audit::Limits;
use recuse_core::dataset::Classes;
use recuse_core::erasure::Params;

/// One attribute that `pau` is to erase.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub params: Params,
    pub classes: &'a Classes,
    /// Those of the attribute's requests.
    pub limits: &'a [Limits],
}
