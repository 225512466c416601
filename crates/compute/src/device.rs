//! Where libtorch computes.

use std::sync::OnceLock;

use recuse_core::error::{Code, Result};
use tch::{Cuda, Device, Kind, Tensor};

static CHOSEN: OnceLock<Device> = OnceLock::new();

/// Takes `cpu`, `cuda` or `cuda:N`, once, before any tensor is made.
pub fn choose_device(name: &str) -> Result<()> {
    let number = if name == "cuda" { Some(0) } else { name.strip_prefix("cuda:").and_then(|text| text.parse().ok()) };
    let device = match number {
        None if name == "cpu" => Device::Cpu,
        None => return Err(Code::InvalidParameter.because(format!("--device is cpu, cuda or cuda:N, not {name:?}"))),
        Some(number) if (number as i64) < Cuda::device_count() => Device::Cuda(number),
        Some(_) => {
            return Err(Code::InvalidParameter.because(format!(
                "--device {name}: libtorch finds {} CUDA devices; it needs a GPU, and a build with LIBTORCH set to a CUDA libtorch",
                Cuda::device_count()
            )));
        }
    };
    if device.is_cuda() {
        // libtorch loads its linear algebra for CUDA at the first call, which fails if two threads make it together.
        let first_call = Tensor::f_eye(2, (Kind::Float, device)).and_then(|identity| identity.f_linalg_cholesky(false));
        let _ = first_call.map_err(|cause| Code::InvalidParameter.because(format!("--device {name}: {cause}")))?;
    }
    CHOSEN.set(device).map_err(|_| Code::Internal.because("the device was chosen twice"))
}

pub fn device() -> Device {
    CHOSEN.get().copied().unwrap_or(Device::Cpu)
}
