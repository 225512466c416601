//! Turns the directions that the guard removes away from those that the scores depend on most.
//!
//! In whitened space, with `M` the score metric, removing a direction `u` costs `u'Mu`. Removing
//! `(I + wM)⁻¹ δ` in place of the classes' own direction `δ` saves cost in proportion to the angle
//! between the two, and leaves a squared class gap that grows only with its square. Unlike a partial
//! projection it cannot be inverted: a whole dimension still goes.

use recuse_compute::ridge;
use tch::Tensor;

use super::whitening::basis;

/// However much may be left, at most this share of the gap between the classes stays.
const MAX_SHARE_LEFT: f64 = 0.3;
/// The values of `w` that are tried: from the first, each this many times the one before.
const FIRST_WEIGHT: f64 = 0.1;
const WEIGHT_STEP: f64 = 1.2;
const WEIGHTS: i32 = 40;

/// An orthonormal basis of the cheapest directions whose removal leaves no more than `allowed` of `cross`.
pub fn tilted_directions(cross: &Tensor, metric: &Tensor, allowed: f64) -> Tensor {
    let allowed = allowed.min(MAX_SHARE_LEFT * cross.norm().double_value(&[]));
    let tilts = (0..WEIGHTS).map(|step| basis(&ridge(&(metric * (FIRST_WEIGHT * WEIGHT_STEP.powi(step))), 1.0, cross)));
    let within = tilts.take_while(|directions| missed_by(directions, cross).norm().double_value(&[]) <= allowed);
    within.last().unwrap_or_else(|| basis(cross))
}

/// The part of `cross` that lies outside the `directions`.
pub fn missed_by(directions: &Tensor, cross: &Tensor) -> Tensor {
    cross - directions.mm(&directions.tr().mm(cross))
}

#[cfg(test)]
mod tests {
    use recuse_compute::floats;

    use super::*;

    #[test]
    fn the_guard_turns_from_a_dear_axis_as_far_as_is_allowed_and_never_past_the_cap() {
        // The classes differ as much on the first axis as on the second, and the scores mostly read the first.
        let cross = floats(&[0.5, 0.5, 0.0]).view([3, 1]);
        let metric = floats(&[0.8, 0.1, 0.1]).diag(0);
        let [none, some, any] = [0.0, 0.1, 1e3].map(|allowed| {
            let direction = tilted_directions(&cross, &metric, allowed);
            (missed_by(&direction, &cross).norm().double_value(&[]), direction.double_value(&[0, 0]).abs())
        });
        let cap = MAX_SHARE_LEFT * 0.5f64.sqrt();
        assert!(none.0 < 1e-6 && (0.08..=0.1).contains(&some.0) && (0.18..=cap).contains(&any.0), "{some:?} {any:?}");
        assert!(none.1 > some.1 && some.1 > any.1, "{none:?} {some:?} {any:?}");
    }
}
