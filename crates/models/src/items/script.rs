//! A scoring head that was made elsewhere, in TorchScript.
//!
//! Its `forward(users, items)` takes two matrices with one pair in each row, and returns a score for each row.

use std::sync::{Mutex, PoisonError};

use recuse_compute::{MatrixExt, device};
use recuse_core::error::{Code, Error, Result};
use recuse_core::numeric::{Matrix, is_nonzero};
use tch::{CModule, TchError, Tensor};

pub struct Script {
    bytes: Vec<u8>,
    module: CModule,
    /// A `Tensor` is not `Sync`. The lock is held only to take a new handle.
    items: Mutex<Tensor>,
}

/// libtorch's messages end in a C++ stack trace.
fn unusable(cause: TchError) -> Error {
    let text = cause.to_string();
    let lines = text.lines().take_while(|line| !line.starts_with("Exception raised")).filter(|line| !line.is_empty());
    let message = lines.last().unwrap_or_default().chars().take(300).collect::<String>();
    Code::Corrupt.because(format!("the TorchScript scorer cannot be used: {message}"))
}

impl Script {
    pub fn load(bytes: Vec<u8>, items: &Matrix) -> Result<Self> {
        let mut module = CModule::load_data_on_device(&mut bytes.as_slice(), device()).map_err(unusable)?;
        module.f_set_eval().map_err(unusable)?;
        Ok(Self { bytes, module, items: Mutex::new(items.tensor()) })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn forward(&self, users: &Tensor, items: &Tensor) -> Result<Tensor> {
        // The optimiser rewrites a graph after a few calls, which would change the bits of a score.
        tch::jit::set_graph_executor_optimize(false);
        let scores = self.module.forward_ts(&[users, items]).map_err(unusable)?;
        match scores.numel() as i64 == items.size()[0] {
            true => Ok(scores.reshape(-1)),
            false => Err(Code::Corrupt.because(format!(
                "the TorchScript scorer must return one score for each of {} pairs, and returned the shape {:?}",
                items.size()[0],
                scores.size()
            ))),
        }
    }

    fn try_scores(&self, user: &[f32]) -> Result<Vec<f32>> {
        let _guard = tch::no_grad_guard();
        let items = self.items.lock().unwrap_or_else(PoisonError::into_inner).shallow_clone();
        let users = Matrix::from_rows(user.len(), [user]).tensor().repeat([items.size()[0], 1]);
        Ok(Matrix::from_tensor(&self.forward(&users, &items)?).into_values())
    }

    fn try_gradients(&self, users: &Matrix, items: &Matrix) -> Result<Matrix> {
        let users = users.tensor().set_requires_grad(true);
        let total = self.forward(&users, &items.tensor())?.sum(None);
        // Not `backward`, which would also write to the script's own weights, from many threads.
        Ok(Matrix::from_tensor(&Tensor::f_run_backward(&[total], &[users], false, false).map_err(unusable)?[0]))
    }

    /// Whether it does for this user all that serving and erasing will ask of it.
    pub fn check(&self, user: &[f32], items: &Matrix) -> Result<()> {
        let scores = self.try_scores(user)?;
        let few = items.select(0..items.rows().min(3));
        let gradients = self.try_gradients(&Matrix::from_rows(user.len(), vec![user; few.rows()]), &few)?;
        let mut known = scores.iter().zip(items.iter()).filter(|(_, item)| is_nonzero(item));
        if known.any(|(score, _)| !score.is_finite()) || gradients.dim() != user.len() {
            Err(Code::Corrupt.because("the TorchScript scorer gives scores that are not finite"))
        } else if self.try_scores(user)?.iter().zip(&scores).any(|(again, first)| again.total_cmp(first).is_ne()) {
            Err(Code::Corrupt
                .because("the TorchScript scorer gives other scores each time; call eval() before tracing"))
        } else {
            Ok(())
        }
    }

    /// Panics, as libtorch's own operations do, if the script fails although it passed [`Self::check`].
    pub fn scores(&self, user: &[f32]) -> Vec<f32> {
        self.try_scores(user).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn gradients(&self, users: &Matrix, items: &Matrix) -> Matrix {
        self.try_gradients(users, items).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl PartialEq for Script {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl std::fmt::Debug for Script {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Script(..)")
    }
}
