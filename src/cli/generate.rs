use std::path::PathBuf;

use recuse_core::dataset::generated;
use recuse_core::error::Result;
use recuse_formats::write_generated;

#[derive(clap::Args)]
pub struct Options {
    /// Where to write interactions.csv, users.csv and items.csv
    folder: PathBuf,
    #[arg(long, default_value_t = 4000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    users: u32,
    #[arg(long, default_value_t = 600, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    items: u32,
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

pub fn run(options: &Options) -> Result<()> {
    write_generated(&generated::generate(options.users as usize, options.items as usize, options.seed), &options.folder)
}
