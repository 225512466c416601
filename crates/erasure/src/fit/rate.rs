//! The coding rates of the paper's Eq. 2 and 3, for row vectors. Every matrix here is d x d.

use recuse_compute::ridge;
use tch::Tensor;

/// The paper's precision, squared. It gives no value.
const EPSILON_SQUARED: f64 = 0.5;

/// `1/2 logdet(I + d / eps² · moment)`, for one second moment or a batch of them.
fn rate_of(moment: &Tensor) -> Tensor {
    let dim = moment.size()[moment.dim() - 1];
    (Tensor::eye(dim, (moment.kind(), moment.device())) + moment * (dim as f64 / EPSILON_SQUARED)).logdet() / 2.0
}

/// `R(Z)`: the volume that the rows take up.
pub fn rate(rows: &Tensor) -> Tensor {
    rate_of(&(rows.tr().mm(rows) / rows.size()[0] as f64))
}

/// `Rc(Z | Π)`: the volume of each class by itself, averaged by size. It reaches `R(Z)` only if all
/// classes have the same second moments.
pub fn class_rate(rows: &Tensor, memberships: &Tensor) -> Tensor {
    let sizes = memberships.sum_dim_intlist(0, false, None).clamp_min(1e-9);
    let moments: Vec<Tensor> = memberships.split(1, 1).iter().map(|members| (rows * members).tr().mm(rows)).collect();
    rate_of(&(Tensor::stack(&moments, 0) / sizes.view([-1, 1, 1]))).dot(&sizes) / rows.size()[0] as f64
}

/// Eq. 7 as printed: `tr Π / 2m · u' (I + d / (tr Π eps²) U' Π U)⁻¹ u`, for each row `u` and each class.
pub fn membership_gradient(rows: &Tensor, memberships: &Tensor) -> Tensor {
    let count = rows.size()[0] as f64;
    let dim = rows.size()[1] as f64;
    let column = |members: &Tensor| {
        let size = members.sum(None).double_value(&[]).max(1e-9);
        let solved = ridge(&((rows * members).tr().mm(rows) * (dim / (size * EPSILON_SQUARED))), 1.0, &rows.tr());
        (solved.tr() * rows).sum_dim_intlist(1, true, None) * (size / (2.0 * count))
    };
    Tensor::cat(&memberships.split(1, 1).iter().map(column).collect::<Vec<_>>(), 1)
}

#[cfg(test)]
mod tests {
    use recuse_compute::TensorRng;
    use recuse_core::numeric::Rng;
    use tch::Kind;

    use super::*;

    fn sample() -> (Tensor, Tensor) {
        let mut rng = Rng::new(4);
        (rng.normals(9, 4, 0.7).to_kind(Kind::Double), rng.normals(9, 3, 1.0).softmax(1, Kind::Double))
    }

    fn gradient(function: impl Fn(&Tensor) -> Tensor, at: &Tensor) -> Tensor {
        let leaf = at.copy().set_requires_grad(true);
        function(&leaf).backward();
        leaf.grad()
    }

    /// `a Π Z (I + a Z' Π Z)⁻¹` with `a = d / (tr Π eps²)`.
    fn derived_gradient(rows: &Tensor, members: &Tensor) -> Tensor {
        let scaled = rows * members * (4.0 / (members.sum(None).double_value(&[]) * 0.5));
        scaled.mm(&(Tensor::eye(4, (Kind::Double, rows.device())) + rows.tr().mm(&scaled)).inverse())
    }

    #[test]
    fn the_rates_match_a_case_worked_by_hand() {
        // Z'Z/m = diag(1/2, 2) and d/eps² = 4, so R = ln(3 · 9)/2. Alone, the rows give ln(5)/2 and ln(17)/2.
        let rows = Tensor::from_slice(&[1.0, 0.0, 0.0, 2.0]).view([2, 2]);
        let apart = Tensor::eye(2, (Kind::Double, rows.device()));
        assert!((rate(&rows).double_value(&[]) - 27f64.ln() / 2.0).abs() < 1e-12);
        assert!((class_rate(&rows, &apart).double_value(&[]) - 85f64.ln() / 4.0).abs() < 1e-12);
        // For each class the inverse is diag(1/5, 1) or diag(1, 1/17), and tr Π / 2m is 1/4.
        let expected = Tensor::from_slice2(&[[1.0 / 5.0, 1.0], [4.0, 4.0 / 17.0]]) / 4.0;
        assert!(membership_gradient(&rows, &apart).allclose(&expected, 0.0, 1e-12, false));
        // Memberships that say nothing are the optimum whatever the rows: why they are not learnt in `pau`.
        assert!((class_rate(&rows, &apart.full_like(0.5)) - rate(&rows)).double_value(&[]).abs() < 1e-12);
    }

    #[test]
    fn the_gradients_match_equations_8_and_9() {
        let (rows, memberships) = sample();
        let everyone = memberships.sum_dim_intlist(1, true, None);
        assert!(gradient(rate, &rows).allclose(&derived_gradient(&rows, &everyone), 0.0, 1e-12, false));
        // Each class weighs tr Π / m, which cancels the 1 / tr Π that Eq. 9 prints.
        let by_class =
            memberships.split(1, 1).into_iter().map(|members| derived_gradient(&rows, &members) * members.mean(None));
        assert!(gradient(|rows| class_rate(rows, &memberships), &rows).allclose(&by_class.sum(), 0.0, 1e-12, false));
    }

    #[test]
    fn the_gradients_match_finite_differences() {
        let (rows, memberships) = sample();
        let check = |function: &dyn Fn(&Tensor) -> Tensor, at: &Tensor| {
            let found = gradient(function, at).view(-1);
            let cells = at.numel() as i64;
            for (cell, step) in (Tensor::eye(cells, (Kind::Double, at.device())) * 1e-6).unbind(0).iter().enumerate() {
                let gradient = (function(&(at + step.view_as(at))) - function(&(at - step.view_as(at)))) / 2e-6;
                assert!((gradient - found.get(cell as i64)).double_value(&[]).abs() < 1e-7);
            }
        };
        check(&rate, &rows);
        check(&|rows| class_rate(rows, &memberships), &rows);
        check(&|memberships| class_rate(&rows, memberships), &memberships);
    }
}
