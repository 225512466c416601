use std::path::PathBuf;

use super::serve;
use crate::dataset::generated;
use crate::error::{Error, Result};
use crate::formats::{Source, write_generated};

#[derive(clap::Args)]
pub struct GenerateOptions {
    /// Where to write interactions.csv, users.csv and items.csv
    folder: PathBuf,
    #[arg(long, default_value_t = 4000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    users: u32,
    #[arg(long, default_value_t = 600, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    items: u32,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

pub fn generate(options: &GenerateOptions) -> Result<()> {
    write_generated(&generated::generate(options.users as usize, options.items as usize, options.seed), &options.folder)
}

pub async fn run(listening: serve::Listening) -> Result<()> {
    let scratch = tempfile::tempdir().map_err(|cause| Error::file(&std::env::temp_dir(), cause))?;
    eprintln!("This demo runs on generated data: no real person is in it. Its database is deleted when it stops.");
    generate(&GenerateOptions { folder: scratch.path().into(), users: 4000, items: 600, seed: 0 })?;
    let source = Source { bins: vec![("age".parse()?, Some("35,46".parse()?))], ..Source::at(scratch.path()) };
    let database = scratch.path().join("demo.db");
    serve::serve(&database.to_string_lossy(), listening, Some(source), true).await
}
