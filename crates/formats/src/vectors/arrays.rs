//! Arrays of numbers in NumPy's `.npy` and `.npz` and in safetensors.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Write};
use std::path::Path;

use itertools::Itertools;
use npyz::{NpyFile, NpyHeader, Order, WriterBuilder};
use recuse_core::error::Result;
use recuse_core::numeric::Matrix;
use safetensors::tensor::{Dtype, SafeTensors, TensorView};

use crate::cells::ids::{Id, Ids, LostDigits};
use crate::compressed;

/// The little-endian number types that a file may hold.
#[derive(Clone, Copy)]
enum FloatType {
    F16,
    BF16,
    F32,
    F64,
}

impl FloatType {
    fn bytes(self) -> u64 {
        match self {
            Self::F16 | Self::BF16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    fn decode(self, data: &[u8]) -> Vec<f32> {
        match self {
            Self::F16 => data.as_chunks().0.iter().map(|&bytes| half::f16::from_le_bytes(bytes).to_f32()).collect(),
            Self::BF16 => data.as_chunks().0.iter().map(|&bytes| half::bf16::from_le_bytes(bytes).to_f32()).collect(),
            Self::F32 => data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
            Self::F64 => data.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes) as f32).collect(),
        }
    }
}

/// An array as it lies in a file. One dimension is a single column.
fn matrix(kind: FloatType, shape: &[u64], by_column: bool, data: &[u8]) -> io::Result<Matrix> {
    let rows = shape.first().copied().unwrap_or(0);
    let dim = shape.get(1).copied().unwrap_or(1);
    if shape.len() > 2 || rows == 0 || dim == 0 {
        return Err(io::Error::other(format!(
            "expected one row for each id, and found an array of the shape {shape:?}"
        )));
    }
    if rows.checked_mul(dim).and_then(|cells| cells.checked_mul(kind.bytes())) != Some(data.len() as u64) {
        return Err(io::Error::other(format!("{} bytes do not make an array of the shape {shape:?}", data.len())));
    }

    let [rows, dim] = [rows, dim].map(|length| length as usize);
    let mut values = kind.decode(data);
    if by_column {
        values = (0..rows * dim).map(|cell| values[cell % dim * rows + cell / dim]).collect();
    }
    Ok(Matrix::new(rows, dim, values))
}

/// The header, and the data after it.
fn npy_parts(mut bytes: &[u8]) -> io::Result<(NpyHeader, &[u8])> {
    // The library allocates the header's declared length, and its parser recurses.
    let declared = match *bytes {
        [_, _, _, _, _, _, 1, _, a, b, ..] => u16::from_le_bytes([a, b]).into(),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => u32::from_le_bytes([a, b, c, d]),
        _ => 0,
    };
    let nesting = bytes.iter().take(declared as usize + 12).filter(|byte| b"([{".contains(byte)).count();
    if !bytes.starts_with(b"\x93NUMPY") || declared > 4096 || nesting > 6 {
        return Err(io::Error::other("this is not a plain array as numpy.save writes it"));
    }
    Ok((NpyHeader::from_reader(&mut bytes)?, bytes))
}

fn npy_matrix(bytes: &[u8]) -> io::Result<Matrix> {
    let (header, data) = npy_parts(bytes)?;
    let kind = match header.dtype().descr().trim_matches('\'') {
        "<f2" => FloatType::F16,
        "<f4" => FloatType::F32,
        "<f8" => FloatType::F64,
        other => {
            return Err(io::Error::other(format!("expected float16, float32 or float64, and found the type {other}")));
        }
    };
    matrix(kind, header.shape(), header.order() == Order::Fortran, data)
}

pub fn npy_ids(bytes: &[u8]) -> io::Result<Ids> {
    fn texts<T: npyz::Deserialize + ToString>(bytes: &[u8]) -> io::Result<Vec<String>> {
        NpyFile::new(bytes)?.data::<T>().map_err(io::Error::other)?.map_ok(|id| id.to_string()).collect()
    }
    fn usual(texts: Vec<String>, read: fn(&str) -> Result<Id, LostDigits>) -> io::Result<Ids> {
        let mut ids = Ids::default();
        for text in &texts {
            ids.push(read(text).map_err(|lost| io::Error::other(lost.to_string()))?);
        }
        Ok(ids)
    }
    let (header, data) = npy_parts(bytes)?;
    let size = header.dtype().num_bytes().filter(|&size| size > 0 && size <= data.len() && header.shape().len() == 1);
    match size.map(|_| header.dtype().descr()).as_ref().and_then(|text| text.trim_matches('\'').get(1..)) {
        Some("i8") => texts::<i64>(bytes).map(Ids::from),
        Some("i4") => texts::<i32>(bytes).map(Ids::from),
        Some("u8") => texts::<u64>(bytes).map(Ids::from),
        Some("u4") => texts::<u32>(bytes).map(Ids::from),
        Some("f8") => usual(texts::<f64>(bytes)?, |text| Id::of_float(text, f64::MANTISSA_DIGITS)),
        Some(other) if other.starts_with(['U', 'S']) => usual(texts::<String>(bytes)?, |text| Id::of_text(text)),
        _ => Err(io::Error::other("expected ids as one row of integers or strings; save ids.astype(str)")),
    }
}

/// A file's arrays, by name.
pub struct Arrays(BTreeMap<String, Array>);

enum Array {
    Npy(Vec<u8>),
    Tensor { dtype: Dtype, shape: Vec<u64>, data: Vec<u8> },
}

impl Arrays {
    pub fn of_npy(bytes: Vec<u8>) -> Self {
        Self([(String::new(), Array::Npy(bytes))].into())
    }

    pub fn of_npz(path: &Path) -> Result<Self> {
        let mut arrays = BTreeMap::new();
        compressed::each_in_zip(path, |name, content| {
            let mut bytes = Vec::new();
            content.read_to_end(&mut bytes)?;
            arrays.insert(name.with_extension("").to_string_lossy().into(), Array::Npy(bytes));
            Ok(())
        })?;
        Ok(Self(arrays))
    }

    pub fn of_safetensors(bytes: &[u8]) -> io::Result<Self> {
        let file = SafeTensors::deserialize(bytes).map_err(io::Error::other)?;
        let array = |view: TensorView| {
            let shape = view.shape().iter().map(|&length| length as u64).collect();
            Array::Tensor { dtype: view.dtype(), shape, data: view.data().into() }
        };
        Ok(Self(file.iter().map(|(name, view)| (name.to_owned(), array(view))).collect()))
    }

    /// Of those that are not taken.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn take_ids(&mut self, name: &str) -> io::Result<Option<Ids>> {
        match self.0.remove(name) {
            Some(Array::Npy(bytes)) => npy_ids(&bytes).map(Some),
            _ => Ok(None),
        }
    }

    /// The first of `names` that is there.
    pub fn take(&mut self, names: &[&str]) -> io::Result<Option<Matrix>> {
        names.iter().find_map(|&name| self.0.remove(name)).map(Array::into_matrix).transpose()
    }

    /// The first of `names` that is there, or else the only array.
    pub fn take_one_of(&mut self, names: &[&str]) -> io::Result<Matrix> {
        let only = self.names().exactly_one().ok().map(String::from);
        let missing = format!("expected an array named `{}`, and found [{}]", names[0], self.names().join(", "));
        self.take(&[names, only.as_deref().as_slice()].concat())?.ok_or_else(|| io::Error::other(missing))
    }
}

impl Array {
    fn into_matrix(self) -> io::Result<Matrix> {
        match self {
            Self::Npy(bytes) => npy_matrix(&bytes),
            Self::Tensor { dtype, shape, data } => {
                let kind = match dtype {
                    Dtype::F16 => FloatType::F16,
                    Dtype::BF16 => FloatType::BF16,
                    Dtype::F32 => FloatType::F32,
                    Dtype::F64 => FloatType::F64,
                    other => {
                        return Err(io::Error::other(format!(
                            "expected floating-point numbers, and found the type {other}"
                        )));
                    }
                };
                matrix(kind, &shape, false, &data)
            }
        }
    }
}

pub fn to_npy(matrix: &Matrix) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let shape = [matrix.rows() as u64, matrix.dim() as u64];
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd()?;
    writer.extend(matrix.values().iter().copied())?;
    writer.finish()?;
    Ok(bytes)
}

pub fn to_npz(name: &str, matrix: &Matrix) -> io::Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let content = to_npy(matrix)?;
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    archive.start_file(format!("{name}.npy"), options.large_file(true))?;
    archive.write_all(&content)?;
    Ok(archive.finish()?.into_inner())
}

pub fn to_safetensors(name: &str, matrix: &Matrix) -> io::Result<Vec<u8>> {
    let view = TensorView::new(Dtype::F32, vec![matrix.rows(), matrix.dim()], bytemuck::cast_slice(matrix.values()));
    safetensors::serialize([(name, view.map_err(io::Error::other)?)], None).map_err(io::Error::other)
}
