//! Reads the erasers of formats 1 to 3. The log seals their checksums, so they cannot be converted in place.
//!
//! Those formats stored an eraser in parts. Each module had weights of its own. The row of a set held a *joint*: a guard,
//! and perhaps one network that stood in for those of all its `pau` modules.

use recuse_core::erasure::{Eraser, Noise, Projection, Residual, Step};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Moments, Weights};

/// The kinds of module.
const LEACE: u32 = 0;
const PAU: u32 = 1;
const PAU_PAPER: u32 = 2;
const DP: u32 = 3;

/// `modules` are the weights of the set's modules, in its order.
pub(crate) fn eraser_of_joint(mut joint: Weights, modules: Vec<Weights>, dim: usize) -> Result<Eraser> {
    let network = Residual::is_in(&joint).then(|| Residual::load(&mut joint, dim)).transpose()?;
    let mut steps = Vec::new();
    for mut module in modules {
        match module.take_u32("kind")?[..] {
            [PAU] if network.is_none() => steps.push(Step::Network(Residual::load(&mut module, dim)?)),
            [LEACE | PAU] => {}
            [PAU_PAPER] => steps.extend([Step::Network(Residual::load(&mut module, dim)?), Step::UnitLength]),
            [DP] => steps.push(Step::Noise(Noise::load(&mut module, dim)?)),
            _ => return Err(Code::Corrupt.because("a module is of an unknown kind")),
        }
    }
    steps.extend(network.map(Step::Network));
    steps.push(Step::Projection(Projection::load(&mut joint, dim)?));
    Ok(Eraser {
        steps,
        is_capped: joint.take_flag("capped")?,
        fitted_on: Moments::load("fitted_on", dim, &mut joint)?,
        main_axes: joint.take("main_axes", None, Some(dim))?,
    })
}
