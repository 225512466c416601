use recuse_core::audit::Audit;
use recuse_core::error::Error;

/// Why a request or a job failed, with the audit if that is what decided it.
#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    pub audit: Option<Box<Audit>>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, audit: None }
    }
}
