//! Whatever changes the active model or its modules is a [`Change`]. `plan` reads what it needs, `build`
//! computes aside on the compute threads, and `publish` checks and commits it all at once.

mod build;
mod combinations;
mod fit;
mod plan;
mod publish;
mod repeat_audits;
mod sample;

pub use build::Build;
pub use combinations::{CombinationsInUse, audit_combination};
pub use fit::diverged;
pub use plan::{Change, check_same_model, room_for};
#[cfg(test)]
pub use publish::prepare;
pub use publish::{Step, build_until_published, publish};
pub use repeat_audits::audit_in_force;
pub use sample::Sample;
