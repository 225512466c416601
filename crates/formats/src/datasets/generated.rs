use std::fs::File;
use std::path::Path;

use recuse_core::dataset::generated::Generated;
use recuse_core::error::{Error, Result};

const FIRST_TIME: usize = 1_700_000_000;

/// Writes generated data as a folder of plain tables. It overwrites nothing.
pub fn write_generated(data: &Generated, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|cause| Error::file(folder, cause))?;
    let people = || (1usize..).zip(&data.people);
    let interactions = people().flat_map(|(user, person)| {
        person.history.iter().enumerate().map(move |(day, item)| (user, item + 1, FIRST_TIME + day * 86_400))
    });
    write(&folder.join("interactions.csv"), ["user_id", "item_id", "timestamp"], interactions)?;
    let users = people().map(|(user, person)| (user, person.gender, person.age));
    write(&folder.join("users.csv"), ["user_id", "gender", "age"], users)?;
    let items = (1usize..).zip(&data.genres).map(|(item, genre)| (item, format!("Generated {genre} {item}"), genre));
    write(&folder.join("items.csv"), ["item_id", "title", "categories"], items)
}

fn write(path: &Path, header: [&str; 3], mut rows: impl Iterator<Item = impl serde::Serialize>) -> Result<()> {
    let mut writer = csv::Writer::from_writer(File::create_new(path).map_err(|cause| Error::file(path, cause))?);
    let written = writer.write_record(header).and_then(|()| rows.try_for_each(|row| writer.serialize(row)));
    written.and_then(|()| Ok(writer.flush()?)).map_err(|cause| Error::file(path, cause))
}
