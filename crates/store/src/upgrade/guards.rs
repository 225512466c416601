use recuse_core::blob::Blob;
use recuse_core::error::Result;
use recuse_core::numeric::Weights;

use crate::db::columns::Columns;
use crate::db::write::WriteTransaction;

/// Applies `change` to the weights of a model's guards, or of all. Damaged ones stay as they are.
pub async fn rewrite_guards(
    edit: &mut WriteTransaction,
    model_version: Option<i64>,
    change: impl Fn(&mut Weights),
) -> Result<()> {
    let guards = sql!("SELECT blob FROM erasers WHERE model_version = COALESCE($1, model_version)", model_version);
    for old in edit.all(guards, |row| row.field::<i64>(0)).await? {
        let owner = sql!("SELECT blob, checksum FROM erasers WHERE blob = $1", old);
        let Ok(mut weights) = edit.blob(owner, "a guard".into()).await?.decode() else { continue };
        change(&mut weights);
        let blob = Blob::encode(&weights);
        let new = edit.replace_blob(old, &blob).await?;
        edit.run(sql!("UPDATE erasers SET blob = $2, checksum = $3 WHERE blob = $1", old, new, blob.checksum)).await?;
    }
    Ok(())
}
