//! The whitened coordinates that the network works in.

use recuse_compute::{Dense, identity_like};
use recuse_core::numeric::{Activation, Mlp};
use tch::{Kind, Tensor};

use crate::fit::whitening::{Whitening, basis};

/// The network sees this many principal axes, beside the concept's directions. So wide vectors cost it no more.
const WORKING_AXES: i64 = 64;

/// Its first axes are the principal ones, widest first.
pub struct Space {
    whitening: Whitening,
    /// From a centred vector to its coordinates.
    read: Tensor,
    /// From a shift in coordinates to the shift of the vector.
    pub write: Tensor,
}

impl Space {
    /// `concept` has a column for each whitened direction that must be in reach.
    pub fn new(whitening: Whitening, concept: &Tensor) -> Self {
        let widest = identity_like(&whitening.restore).narrow(1, 0, whitening.axes().min(WORKING_AXES));
        let mut axes = vec![widest.shallow_clone()];
        if whitening.axes() > WORKING_AXES {
            axes.push(basis(&(concept - widest.mm(&widest.tr().mm(concept)))));
        }
        let axes = Tensor::cat(&axes, 1);
        Self { read: whitening.whiten.mm(&axes), write: axes.tr().mm(&whitening.restore), whitening }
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
