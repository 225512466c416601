use recuse_compute::Parameters;
use recuse_core::dataset::Histories;
use recuse_core::numeric::Rng;
use recuse_core::training::ModelKind;

use super::network::Network;
use super::{dmf, enmf, lightgcn, mf, multvae, ncf};

pub fn new_network(kind: ModelKind, train: &Histories, parameters: &mut Parameters, rng: &mut Rng) -> Box<dyn Network> {
    match kind {
        ModelKind::Mf => Box::new(mf::Mf::new(train, parameters, rng)),
        ModelKind::Ncf => Box::new(ncf::Ncf::new(train, parameters, rng)),
        ModelKind::Dmf => Box::new(dmf::Dmf::new(train, parameters, rng)),
        ModelKind::Enmf => Box::new(enmf::Enmf::new(train, parameters, rng)),
        ModelKind::Multvae => Box::new(multvae::MultVae::new(train, parameters, rng)),
        ModelKind::Lightgcn => Box::new(lightgcn::LightGcn::new(train, parameters, rng)),
    }
}
