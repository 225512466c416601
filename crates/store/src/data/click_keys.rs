//! The `Idempotency-Key`s of recent calls that added interactions.

use std::time::Duration;

use recuse_core::error::Result;

use crate::db::columns::Columns;
use crate::db::write::WriteTransaction;
use crate::idempotency::Idempotency;

impl WriteTransaction {
    /// Notes a call that is to add `accepted` interactions. If its key was used before, returns that call's answer instead.
    pub async fn claim_click_key(
        &mut self,
        idempotency: &Idempotency,
        accepted: usize,
    ) -> Result<Option<Result<usize>>> {
        let Idempotency { key, fingerprint, .. } = idempotency;
        let text = "INSERT INTO click_keys VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        if self.run(sql!(text, key, fingerprint, accepted as i64, self.now)).await? > 0 {
            return Ok(None);
        }
        let first = self.one(sql!("SELECT * FROM click_keys WHERE digest = $1", key)).await?;
        let accepted = first.field::<i64>("accepted")? as usize;
        Ok(Some(idempotency.check_same(first.field("fingerprint")?).map(|()| accepted)))
    }

    /// Corrects the answer of a call that has claimed its key, if not all of its interactions were accepted.
    pub async fn set_click_answer(&mut self, idempotency: &Idempotency, accepted: usize) -> Result<()> {
        let query = sql!("UPDATE click_keys SET accepted = $2 WHERE digest = $1", &idempotency.key, accepted as i64);
        self.run(query).await.map(drop)
    }

    pub async fn forget_click_keys(&mut self, older_than: Duration) -> Result<()> {
        self.run(sql!("DELETE FROM click_keys WHERE at < $1", self.now - older_than.as_micros() as i64)).await.map(drop)
    }
}
