//! The vectors of the items that came after the training, in blocks, so that a change rebuilds only its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::ItemKey;
use recuse_core::error::Result;
use recuse_core::numeric::Matrix;
use recuse_core::ranking::{Scorer, TopK};
use recuse_models::ItemIndex;

/// A block has the items of this many neighbouring keys.
const BLOCK_KEYS: usize = 2048;

/// An item's vector and its bias.
pub type Row = (Vec<f32>, f32);

/// A clone shares the blocks.
#[derive(Clone, Default)]
pub struct NewIndex {
    blocks: imbl::OrdMap<usize, Arc<Block>>,
    /// The trained items that have a row here too, which is the one that counts.
    overridden: Arc<Vec<ItemKey>>,
    cost_ns: usize,
}

struct Block {
    /// The item of each row of `items`, in ascending order.
    keys: Vec<ItemKey>,
    items: ItemIndex,
}

impl NewIndex {
    /// The index that has the item, and its row there.
    pub fn find(&self, item: ItemKey) -> Option<(&ItemIndex, ItemKey)> {
        let block = self.blocks.get(&(item.row() / BLOCK_KEYS))?;
        Some((&block.items, ItemKey::at(block.keys.binary_search(&item).ok()?)))
    }

    pub fn row(&self, item: ItemKey) -> Option<(&[f32], f32)> {
        self.find(item).map(|(items, row)| (items.item_vectors().row(row.row()), items.bias(row)))
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn cost_ns(&self) -> usize {
        self.cost_ns
    }

    /// Searches these and the trained items, but for the trained rows that these stand in for. `search_block` is given
    /// some of these, with the key of each row.
    pub fn search_with(
        &self,
        tops: &mut [TopK],
        search_trained: impl FnOnce(&mut [TopK]),
        search_block: impl Fn(&ItemIndex, &[ItemKey], &mut [TopK]),
    ) {
        let search_own =
            |tops: &mut [TopK]| self.blocks.values().for_each(|block| search_block(&block.items, &block.keys, tops));
        if self.overridden.is_empty() {
            // The best are mostly trained items, and then rule the others out cheaply.
            search_trained(tops);
            search_own(tops);
        } else {
            search_own(tops);
            tops.iter_mut().for_each(|top| top.leave_out(&self.overridden));
            search_trained(tops);
        }
    }

    /// Sets or removes the items' rows, which must come in ascending order. Returns whether any has changed.
    pub fn update(&mut self, rows: impl Iterator<Item = (ItemKey, Option<Row>)>, trained: &ItemIndex) -> Result<bool> {
        let old = self.clone();
        let changes =
            rows.filter(|(item, row)| old.row(*item) != row.as_ref().map(|(vector, bias)| (&vector[..], *bias)));
        let mut has_changed = false;
        for (number, changes) in &changes.chunk_by(|(item, _)| item.row() / BLOCK_KEYS) {
            let changes = changes.collect_vec();
            let kept = old.blocks.get(&number).into_iter().flat_map(|block| &block.keys);
            let mut rows: BTreeMap<ItemKey, (&[f32], f32)> =
                kept.filter_map(|&item| Some((item, old.row(item)?))).collect();
            for (item, row) in &changes {
                match row {
                    Some((vector, bias)) => rows.insert(*item, (vector, *bias)),
                    None => rows.remove(item),
                };
                if trained.knows(*item) {
                    let overridden = Arc::make_mut(&mut self.overridden);
                    overridden.retain(|other| other != item);
                    overridden.extend(row.as_ref().map(|_| item));
                }
            }
            self.put_block(number, &rows, trained)?;
            has_changed = true;
        }
        if has_changed {
            self.cost_ns = self.blocks.values().map(|block| block.items.cost_ns()).fold(0, usize::saturating_add);
        }
        Ok(has_changed)
    }

    fn put_block(&mut self, number: usize, rows: &BTreeMap<ItemKey, (&[f32], f32)>, trained: &ItemIndex) -> Result<()> {
        if rows.is_empty() {
            self.blocks.remove(&number);
            return Ok(());
        }
        let vectors = Matrix::from_rows(trained.item_vectors().dim(), rows.values().map(|&(vector, _)| vector));
        let items = trained.with_items(vectors, rows.values().map(|&(_, bias)| bias).collect())?;
        self.blocks.insert(number, Arc::new(Block { keys: rows.keys().copied().collect(), items }));
        Ok(())
    }
}
