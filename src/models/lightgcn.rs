//! LightGCN (He et al. 2020): a vector is the mean of a free vector and of its neighbourhoods'.

use tch::{Kind, Tensor};

use super::pairs::PairSampler;
use super::training::{Network, Pace};
use super::{Model, WIDTH};
use crate::dataset::Histories;
use crate::numeric::{Draws, Matrix, Parameters, Sparse};

const LAYERS: usize = 2;
const L2: f64 = 0.005;

pub struct LightGcn<'a> {
    /// Users' rows, then items'.
    table: Tensor,
    /// The latest step's propagated table, where its gradient collects.
    propagated: Tensor,
    /// `D^-1/2 A D^-1/2` of the graph of users and items.
    graph: Sparse,
    sizes: [i64; 2],
    sampler: PairSampler<'a>,
}

impl<'a> LightGcn<'a> {
    pub fn new(train: &'a Histories, parameters: &mut Parameters, draws: &mut Draws) -> Self {
        let degrees = train.item_counts();
        let mut edges = vec![Vec::new(); train.users() + train.items()];
        for (user, items) in train.iter() {
            for item in items {
                let (weight, node) =
                    (((items.len() * degrees[item.row()]) as f32).sqrt().recip(), train.users() + item.row());
                edges[user.row()].push((node, weight));
                edges[node].push((user.row(), weight));
            }
        }
        Self {
            table: parameters.add(&draws.normals(edges.len() as i64, WIDTH, 0.1)),
            propagated: Tensor::new(),
            graph: Sparse::new(edges),
            sizes: [train.users() as i64, train.items() as i64],
            sampler: PairSampler::new(train, 16_384),
        }
    }

    fn propagate(&self, start: &Tensor) -> Tensor {
        let (mut layer, mut total) = (start.detach(), start.detach().copy());
        for _ in 0..LAYERS {
            layer = self.graph.times(&layer);
            total += &layer;
        }
        total / (LAYERS + 1) as f64
    }

    fn halves(&self, table: &Tensor) -> (Tensor, Tensor) {
        (table.narrow(0, 0, self.sizes[0]), table.narrow(0, self.sizes[0], self.sizes[1]))
    }
}

impl Network for LightGcn<'_> {
    fn pace(&self) -> Pace {
        Pace { learning_rate: 0.2, steps_per_round: self.sampler.steps_per_round() }
    }

    fn loss(&mut self, draws: &mut Draws) -> Tensor {
        self.propagated = self.propagate(&self.table).set_requires_grad(true);
        let pairs = self.sampler.draw(draws);
        let [vectors, free] = [&self.propagated, &self.table].map(|table| {
            let (users, items) = self.halves(table);
            pairs.look_up(&users, &items)
        });
        vectors.ranking_loss() + free.squared_lengths() * L2
    }

    /// Propagation is linear and symmetric, so it carries the gradient back as it carried the table
    /// forward. That is several times faster than libtorch's backward pass for a sparse product.
    fn finish_backward(&mut self) {
        (&self.table * self.propagate(&self.propagated.grad())).sum(Kind::Float).backward();
    }

    fn freeze(&self) -> Model {
        let (users, items) = self.halves(&self.propagate(&self.table));
        Model::new(Matrix::from_tensor(&users), Matrix::from_tensor(&items))
    }
}
