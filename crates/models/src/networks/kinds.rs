use recuse_compute::Parameters;
use recuse_core::dataset::Histories;
use recuse_core::numeric::Rng;
use recuse_core::training::ModelKind;

use super::network::Network;
use super::{dmf, enmf, lightgcn, mf, multvae, ncf, recency, sasrec};

pub fn new_network(
    (kind, dim): (ModelKind, i64),
    train: &Histories,
    parameters: &mut Parameters,
    rng: &mut Rng,
) -> Box<dyn Network> {
    match kind {
        ModelKind::Recency => Box::new(recency::Recency::new(train, dim, parameters, rng)),
        ModelKind::Sasrec => Box::new(sasrec::Sasrec::new(train, dim, parameters, rng)),
        ModelKind::Elsa => unreachable!("`elsa` is solved for, and takes no steps"),
        ModelKind::Mf => Box::new(mf::Mf::new(train, dim, parameters, rng)),
        ModelKind::Ncf => Box::new(ncf::Ncf::new(train, dim, parameters, rng)),
        ModelKind::Dmf => Box::new(dmf::Dmf::new(train, dim, parameters, rng)),
        ModelKind::Enmf => Box::new(enmf::Enmf::new(train, dim, parameters, rng)),
        ModelKind::Multvae => Box::new(multvae::MultVae::new(train, dim, parameters, rng)),
        ModelKind::Lightgcn => Box::new(lightgcn::LightGcn::new(train, dim, parameters, rng)),
    }
}
