use recuse_core::audit::Audit;
use recuse_core::error::Error;

/// Why a request or a job failed, with the audit if that is what decided it.
#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    pub audit: Option<Box<Audit>>,
    /// Whether that audit is of a set of several attributes.
    pub is_of_a_set: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, audit: None, is_of_a_set: false }
    }
}
