use std::collections::BTreeMap;

use super::matrix::Matrix;
use crate::error::{Code, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Array {
    F32(Matrix),
    U32(Vec<u32>),
    U8(Vec<u8>),
}

/// The named arrays that a model or an eraser is stored as.
///
/// Taking an array out checks its shape and that it is finite, so whatever loads can be served.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights(pub BTreeMap<String, Array>);

impl Weights {
    pub fn put(&mut self, name: impl Into<String>, matrix: Matrix) {
        self.0.insert(name.into(), Array::F32(matrix));
    }

    pub fn put_u32(&mut self, name: &str, values: Vec<u32>) {
        self.0.insert(name.into(), Array::U32(values));
    }

    pub fn put_flag(&mut self, name: &str, flag: bool) {
        self.put_u32(name, vec![flag.into()]);
    }

    pub fn put_bytes(&mut self, name: &str, bytes: Vec<u8>) {
        self.0.insert(name.into(), Array::U8(bytes));
    }

    /// Adds the arrays of `group`, each with `prefix` before its name.
    pub fn put_group(&mut self, prefix: &str, group: Self) {
        self.0.extend(group.0.into_iter().map(|(name, array)| (format!("{prefix}{name}"), array)));
    }

    /// The reverse of [`Self::put_group`].
    pub fn take_group(&mut self, prefix: &str) -> Self {
        let members = self.0.extract_if(.., |name, _| name.starts_with(prefix));
        Self(members.map(|(name, array)| (name[prefix.len()..].to_owned(), array)).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn take(&mut self, name: &str, rows: Option<usize>, dim: Option<usize>) -> Result<Matrix> {
        let Some(Array::F32(matrix)) = self.0.remove(name) else {
            return Err(Code::Corrupt.because(format!("the matrix `{name}` is missing")));
        };
        if rows.is_some_and(|rows| rows != matrix.rows()) || dim.is_some_and(|dim| dim != matrix.dim()) {
            let shape = format!("{} x {}", matrix.rows(), matrix.dim());
            return Err(Code::Corrupt.because(format!("the matrix `{name}` has the wrong shape, {shape}")));
        }
        if !matrix.values().iter().all(|value| value.is_finite()) {
            return Err(Code::Corrupt.because(format!("the matrix `{name}` holds values that are not finite")));
        }
        Ok(matrix)
    }

    pub fn take_if_there(&mut self, name: &str, rows: Option<usize>, dim: Option<usize>) -> Result<Option<Matrix>> {
        self.has(name).then(|| self.take(name, rows, dim)).transpose()
    }

    pub fn take_flag(&mut self, name: &str) -> Result<bool> {
        Ok(self.take_u32(name)? == [1])
    }

    pub fn take_bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        match self.0.remove(name) {
            Some(Array::U8(bytes)) => Ok(bytes),
            _ => Err(Code::Corrupt.because(format!("the array `{name}` is missing"))),
        }
    }

    pub fn take_u32(&mut self, name: &str) -> Result<Vec<u32>> {
        match self.0.remove(name) {
            Some(Array::U32(values)) => Ok(values),
            _ => Err(Code::Corrupt.because(format!("the array `{name}` is missing"))),
        }
    }
}
