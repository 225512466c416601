//! The graph of users and items, as a step in a forward pass.

use recuse_core::dataset::Histories;
use tch::{Kind, Tensor};

use super::sparse::Sparse;

/// Mixes the rows of a table (users', then items') with those of their neighbours.
///
/// The mixing is linear and symmetric, so it carries a gradient back just as it carries the table
/// forward. That is several times faster than libtorch's own backward pass for a sparse product.
pub struct Graph {
    /// `D^-1/2 A D^-1/2`.
    edges: Sparse,
    /// The weight of the rows that are 0, 1, 2 ... edges away.
    hops: &'static [f64],
    users: i64,
    /// The output of the latest forward pass, where its gradient collects.
    output: Tensor,
}

impl Graph {
    pub fn new(train: &Histories, hops: &'static [f64]) -> Self {
        let degrees = train.item_counts();
        let mut edges = vec![Vec::new(); train.users() + train.items()];
        for (user, items) in train.iter() {
            let history = train.weighted(user);
            let mean_weight = items.iter().map(|&item| history.weight(item)).sum::<f32>() / items.len() as f32;
            for item in items {
                let weight = history.weight(*item) / mean_weight
                    * ((items.len() * degrees[item.row()] as usize) as f32).sqrt().recip();
                let node = train.users() + item.row();
                edges[user.row()].push((node, weight));
                edges[node].push((user.row(), weight));
            }
        }
        Self { edges: Sparse::new(edges), hops, users: train.users() as i64, output: Tensor::new() }
    }

    /// Outside autograd.
    pub fn mix(&self, table: &Tensor) -> Tensor {
        let mut reached = table.detach();
        let mut total = &reached * self.hops[0];
        for &weight in &self.hops[1..] {
            reached = self.edges.times(&reached);
            total += &reached * weight;
        }
        total
    }

    /// [`Self::backward`] must follow the loss's own backward pass.
    pub fn forward(&mut self, table: &Tensor) -> Tensor {
        self.output = self.mix(table).set_requires_grad(true);
        self.output.shallow_clone()
    }

    pub fn backward(&self, table: &Tensor) {
        (table * self.mix(&self.output.grad())).sum(Kind::Float).backward();
    }

    /// The users' rows and the items'.
    pub fn halves(&self, table: &Tensor) -> [Tensor; 2] {
        [table.narrow(0, 0, self.users), table.slice(0, self.users, None, 1)]
    }
}

#[cfg(test)]
mod tests {
    use recuse_compute::TensorRng;
    use recuse_core::dataset::ItemKey;
    use recuse_core::numeric::Rng;

    use super::*;

    #[test]
    fn the_output_and_its_gradient_match_a_dense_product() {
        // User 0 has both items and user 1 the first, so the edges weigh 1/2 and 1/sqrt(2).
        let mut graph =
            Graph::new(&Histories::new(vec![vec![ItemKey(0), ItemKey(1)], vec![ItemKey(0)]], 2), &[0.5, 0.3, 0.2]);
        let r = 0.5f32.sqrt();
        let dense = Tensor::from_slice2(&[[0., 0., 0.5, r], [0., 0., r, 0.], [0.5, r, 0., 0.], [r, 0., 0., 0.]]);
        let start = Rng::new(0).normals(4, 3, 1.0);
        let [ours, theirs] = [0; 2].map(|_| start.copy().set_requires_grad(true));
        let found = graph.forward(&ours);
        let expected = &theirs * 0.5 + dense.mm(&theirs) * 0.3 + dense.mm(&dense).mm(&theirs) * 0.2;
        [&found, &expected].into_iter().for_each(|output| output.sin().sum(None).backward());
        graph.backward(&ours);
        assert!(found.allclose(&expected, 0.0, 1e-6, false) && ours.grad().allclose(&theirs.grad(), 0.0, 1e-6, false));
    }
}
