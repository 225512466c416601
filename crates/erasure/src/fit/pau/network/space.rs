//! The whitened coordinates that the network works in.

use recuse_compute::{Dense, identity_like};
use recuse_core::numeric::{Activation, Mlp};
use tch::{Kind, Tensor};

use crate::fit::whitening::{Whitening, basis};

/// The network sees at most so many principal axes, beside the concept's directions. It cannot change any other, and an
/// attacker reads the narrowest axis as well as the widest.
const MAX_AXES: i64 = 256;
const USUAL_AXES: i64 = 64;

/// Its first axes are the principal ones, widest first.
pub struct Space {
    whitening: Whitening,
    /// From a centred vector to its coordinates.
    read: Tensor,
    /// From a shift in coordinates to the shift of the vector.
    pub write: Tensor,
    /// How many times the usual number of principal axes it has, and at least 1.
    pub width: f64,
}

impl Space {
    /// `concept` has a column for each whitened direction that must be in reach.
    pub fn new(whitening: Whitening, concept: &Tensor) -> Self {
        let principal_axes = whitening.axes().min(MAX_AXES);
        let widest = identity_like(&whitening.restore).narrow(1, 0, principal_axes);
        let mut axes = vec![widest.shallow_clone()];
        if whitening.axes() > principal_axes {
            axes.push(basis(&(concept - widest.mm(&widest.tr().mm(concept)))));
        }
        let axes = Tensor::cat(&axes, 1);
        let width = (principal_axes as f64 / USUAL_AXES as f64).max(1.0);
        Self { width, read: whitening.whiten.mm(&axes), write: axes.tr().mm(&whitening.restore), whitening }
    }

    pub fn axes(&self) -> i64 {
        self.write.size()[0]
    }

    pub fn coordinates(&self, vectors: &Tensor) -> Tensor {
        self.whitening.project(vectors, &self.read)
    }

    /// For two layers between coordinates, the network that takes a vector and gives its shift.
    pub fn freeze(&self, hidden: &Dense, activation: Activation, output: &Dense) -> Mlp {
        let weight = hidden.weight.to_kind(Kind::Double).mm(&self.read.tr());
        let hidden = Dense { bias: &hidden.bias - weight.mv(&self.whitening.mean.view(-1)), weight };
        let [weight, bias] =
            [&output.weight, &output.bias].map(|part| self.write.tr().matmul(&part.to_kind(Kind::Double)));
        Mlp { hidden: hidden.freeze(), activation, output: Dense { weight, bias }.freeze() }
    }
}

#[cfg(test)]
mod tests {
    use recuse_compute::{TensorRng, floats};
    use recuse_core::numeric::Rng;

    use super::*;

    #[test]
    fn it_reaches_the_narrow_axes_too_and_beyond_its_limit_the_concept() {
        let axes_of = |dim: i64| {
            let falling = floats(&(1..=dim).map(|axis| 1.0 / axis as f32).collect::<Vec<_>>());
            let whitening = Whitening::of(&(Rng::new(0).normals(2000, dim, 1.0) * falling));
            let concept = identity_like(&whitening.restore).narrow(1, dim - 1, 1);
            Space::new(whitening, &concept).axes()
        };
        assert_eq!([128, 300].map(axes_of), [128, MAX_AXES + 1]);
    }
}
