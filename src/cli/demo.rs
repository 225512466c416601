use recuse_core::dataset::generated::generate;
use recuse_core::error::{Error, Result};
use recuse_formats::{Source, write_generated};

use super::database::Database;
use super::host::Host;
use super::serve;

/// Enough for an audit with a verdict, and few enough to train in seconds.
const USERS: usize = 1600;
const ITEMS: usize = 600;

pub async fn run(host: &dyn Host, listening: serve::Listening) -> Result<()> {
    let scratch = tempfile::tempdir().map_err(|cause| Error::file(&std::env::temp_dir(), cause))?;
    eprintln!("This demo runs on generated data: no real person is in it. Its database is deleted when it stops.");
    write_generated(&generate(USERS, ITEMS, 0), scratch.path())?;
    let source = Source { bins: vec![("age".parse()?, Some("35,46".parse()?))], ..Source::at(scratch.path()) };
    let database = Database { url: scratch.path().join("demo.db").to_string_lossy().into(), schema: None };
    serve::serve(host, &database, listening, Some(source), true).await
}
