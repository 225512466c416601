//! The default method: it fits several erasers, cheapest first, and keeps the one that leaks least within a budget.
//!
//! `choice` runs the contest. `projections` and `network` fit the candidates, `judge` attacks them on held-out fit
//! users, `accuracy` estimates what they cost, and `budget` says what they may. `docs/erasure.md` gives the reasons.

mod accuracy;
mod budget;
mod choice;
mod goal;
mod judge;
mod network;
mod projections;
mod subspace;

pub use choice::fit;
pub use goal::Goal;
