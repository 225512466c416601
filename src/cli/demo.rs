use super::serve;
use crate::dataset::generated::generate;
use crate::error::{Error, Result};
use crate::formats::{Source, write_generated};

pub async fn run(listening: serve::Listening) -> Result<()> {
    let scratch = tempfile::tempdir().map_err(|cause| Error::file(&std::env::temp_dir(), cause))?;
    eprintln!("This demo runs on generated data: no real person is in it. Its database is deleted when it stops.");
    write_generated(&generate(4000, 600, 0), scratch.path())?;
    let source = Source { bins: vec![("age".parse()?, Some("35,46".parse()?))], ..Source::at(scratch.path()) };
    let database = scratch.path().join("demo.db");
    serve::serve(&database.to_string_lossy(), listening, Some(source), true).await
}
