use itertools::Itertools;
use recuse_core::error::{Code, Result};
use recuse_store::{Store, Verification};

use super::host::Host;

const MAX_SHOWN_FAULTS: usize = 50;

#[derive(clap::Args)]
pub struct Options {
    /// The head that an earlier report or run printed; the log must still hold it
    #[arg(long, value_name = "HASH", value_parser = hash)]
    head: Option<String>,
}

fn hash(text: &str) -> Result<String, &'static str> {
    let text = text.trim().to_lowercase();
    let is_hash = text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some(text).ok_or("expected 64 hexadecimal digits")
}

pub async fn run(host: &dyn Host, store: &Store, options: Options) -> Result<()> {
    let Verification { start, events, head, faults } = store.read().await?.verify(options.head.as_deref()).await?;
    if !faults.is_empty() {
        let shown = faults.iter().take(MAX_SHOWN_FAULTS).join("\n  ");
        return Err(Code::Corrupt.because(format!("the log and the records have {} faults:\n  {shown}", faults.len())));
    } else if events == 0 {
        return Err(Code::NotFound.because("the log is empty, so there is nothing to verify; check --database-url"));
    }

    host.print(format!("The log is whole, and the records agree with its {events} events. Its head is\n{head}"))?;
    host.print(format!("Its chain holds from {} UTC.", start.at.format("%F %T")))?;
    if start.earlier_events > 0 {
        let count = start.earlier_events;
        host.print(format!(
            "Its first {count} events are older. They are as they were then, but an earlier change would not show."
        ))?;
    }
    Ok(())
}
