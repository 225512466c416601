use recuse_core::dataset::generated::generate;
use recuse_core::error::{Code, Error, Result};
use recuse_core::training::ModelKind;
use recuse_formats::{Source, write_generated};
use recuse_store::Store;

use super::database::Database;
use super::host::Host;
use super::serve;

/// Enough for an audit with a verdict, and few enough to train in seconds.
const USERS: usize = 1600;
const ITEMS: usize = 600;

/// `DATABASE_URL` may name a real database, so only the flag makes the demo use one.
pub async fn run(host: &dyn Host, database: &Database, listening: serve::Listening) -> Result<()> {
    let scratch = tempfile::tempdir().map_err(|cause| Error::file(&std::env::temp_dir(), cause))?;
    write_generated(&generate(USERS, ITEMS, 0), scratch.path())?;
    let source = Source { bins: vec![("age".parse()?, Some("35,46".parse()?))], ..Source::at(scratch.path()) };
    let mut setup = serve::Setup {
        first_data: Some(source),
        first_model: Some(ModelKind::Recency),
        runs_jobs: true,
        is_demo: false,
    };
    if database.is_from_flag {
        database.with(async |store| check_unused(store).await).await?;
        eprintln!("If the database is new, this demo fills it with generated data. It is kept when the demo stops.");
        return serve::serve(host, database, listening, setup).await;
    }

    eprintln!("This demo runs on generated data: no real person is in it. Its database is deleted when it stops.");
    setup.is_demo = true;
    let database =
        Database { url: scratch.path().join("demo.db").to_string_lossy().into(), schema: None, is_from_flag: false };
    serve::serve(host, &database, listening, setup).await
}

/// Generated users must not be mixed into someone's own.
async fn check_unused(store: &Store) -> Result<()> {
    let state = store.read().await?.state().await?;
    match state.data_revision > 0 && state.model_version.is_none() {
        true => Err(Code::InvalidParameter
            .because("that database has data and no model; run `recuse train` on it, or name a new one")),
        false => Ok(()),
    }
}
