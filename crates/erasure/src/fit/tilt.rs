//! Turns the directions that the guard removes away from those that the scores depend on most.
//!
//! In whitened space, with `M` the score metric, removing a direction `u` costs `u'Mu`. Removing
//! `(I + wM)⁻¹ δ` in place of the classes' own direction `δ` saves cost in proportion to the angle
//! between the two, and leaves a squared class gap that grows only with its square. Unlike a partial
//! projection it cannot be inverted: a whole dimension still goes.

use recuse_compute::{MatrixExt, ridge};
use recuse_core::numeric::Matrix;
use tch::{Kind, Tensor};

use super::targets::Targets;
use super::whitened::{Whitened, leading};

/// However cheap a leak is said to be, at most this share of the gap between the classes stays.
const MAX_LEFT: f64 = 0.3;

/// `wM`, in the vectors' own units.
#[derive(Clone, Debug, PartialEq)]
pub struct Tilt(pub Matrix);

impl Tilt {
    /// The `w` with the least cost plus `price` times the squared gap that is left, in standard deviations.
    /// `targets` must cover all the rows of `space`.
    pub fn choose(space: &Whitened, targets: &Targets, score_metric: &Tensor, price: f64) -> Self {
        let metric = score_metric.to_kind(Kind::Double);
        // So that moving everyone to the mean would cost 1.
        let metric = &metric / in_space(space, &metric).trace().clamp_min(1e-300);
        let costs = in_space(space, &metric);
        let signal = Signal::of(space, targets);
        let max_left = MAX_LEFT.powi(2) * signal.squared_gap(&signal.covariances);
        let weigh = |weight: f64| {
            let directions = signal.tilted(&(&costs * weight));
            let left = signal.squared_gap(&signal.missed_by(&directions));
            let cost = (costs.mm(&directions) * directions).sum(None).double_value(&[]);
            (left <= max_left).then_some((weight, cost + price * left))
        };
        let weights = [0.0].into_iter().chain((-6..16).map(|step| 1.25f64.powi(step)));
        let best = weights.filter_map(weigh).min_by(|a, b| a.1.total_cmp(&b.1));
        Self(Matrix::from_tensor(&(metric * best.map_or(0.0, |(weight, _)| weight))))
    }

    /// `targets` less a linear function of the vectors, so that LEACE finds the tilted directions.
    pub fn apply(&self, space: &Whitened, targets: &Targets) -> Targets {
        let signal = Signal::of(space, targets);
        let missed = signal.missed_by(&signal.tilted(&in_space(space, &self.0.tensor().to_kind(Kind::Double))));
        let memberships = &targets.memberships - space.rows.mm(&missed).to_kind(Kind::Float);
        Targets { rows: targets.rows.shallow_clone(), memberships }
    }
}

fn in_space(space: &Whitened, metric: &Tensor) -> Tensor {
    space.restore.mm(metric).mm(&space.restore)
}

/// What a guard without a tilt would remove.
struct Signal {
    directions: Tensor,
    /// Of the whitened vectors with each class's memberships, within those directions.
    covariances: Tensor,
    /// Of belonging to each class.
    variances: Tensor,
}

impl Signal {
    fn of(space: &Whitened, targets: &Targets) -> Self {
        let directions = space.concept_directions(targets).0;
        let memberships = targets.memberships.to_kind(Kind::Double);
        let covariances = space.rows.tr().mm(&memberships) / memberships.size()[0] as f64;
        let shares = memberships.mean_dim(0, true, None);
        let variances = (&shares - shares.square()).clamp_min(1e-9);
        Self { covariances: directions.mm(&directions.tr().mm(&covariances)), directions, variances }
    }

    /// An orthonormal basis.
    fn tilted(&self, penalty: &Tensor) -> Tensor {
        if self.directions.numel() == 0 {
            return self.directions.shallow_clone();
        }
        leading(&ridge(penalty, 1.0, &self.directions)).0
    }

    fn missed_by(&self, directions: &Tensor) -> Tensor {
        &self.covariances - directions.mm(&directions.tr().mm(&self.covariances))
    }

    /// Between the mean of a class and that of the others, averaged over the classes.
    fn squared_gap(&self, covariances: &Tensor) -> f64 {
        (covariances / &self.variances).square().sum_dim_intlist(0, false, None).mean(None).double_value(&[])
    }
}

#[cfg(test)]
mod tests {
    use recuse_compute::{TensorRng, floats, indices};
    use recuse_core::numeric::Rng;

    use super::*;

    #[test]
    fn the_guard_turns_from_a_dear_axis_as_far_as_the_price_allows_and_never_past_the_cap() {
        // The classes differ as much on the first axis as on the second, and the scores mostly read the first.
        let memberships = indices((0..4000).map(|row| row % 2)).one_hot(2).to_kind(Kind::Float);
        let vectors = Rng::new(0).normals(4000, 3, 1.0) + memberships.select(1, 0).outer(&floats(&[0.5, 0.5, 0.0]));
        let targets = Targets { rows: indices(0..4000), memberships };
        let metric = floats(&[8.0, 1.0, 1.0]).diag(0);
        let space = Whitened::new(&vectors);
        let plain = space.concept_directions(&targets).0.view(-1);
        let [dear, fair, cheap] = [1e3, 2.0, 1e-3].map(|price| {
            let tilted = Tilt::choose(&space, &targets, &metric, price).apply(&space, &targets);
            let direction = space.concept_directions(&tilted).0.view(-1);
            let sine = (1.0 - direction.dot(&plain).double_value(&[]).powi(2)).max(0.0).sqrt();
            (sine, direction.double_value(&[0]).abs())
        });
        assert!(dear.0 < 1e-3 && (0.25..=MAX_LEFT).contains(&cheap.0), "{dear:?} {cheap:?}");
        assert!(dear.1 > fair.1 && fair.1 >= cheap.1, "{dear:?} {fair:?} {cheap:?}");
    }
}
