//! Turns one shard's rows into entries.

use std::sync::Arc;

use blindkv_rows::Row;
use rayon::prelude::*;

use super::engine::BucketEngine;
use super::entry;
use crate::{KeyHash, Layout, shard_of};

/// What a builder hands on to its table.
pub(super) struct Shard {
    pub engine: Arc<BucketEngine>,
    pub layout: Layout,
    pub number: usize,
    /// From the build's seed, because a restart may build other rows under the same salt.
    pub nonce: Vec<u8>,
}

/// A row, ready to be placed.
pub(super) struct Change {
    pub hash: KeyHash,
    /// The grid and the entry, or `None` to delete.
    pub entry: Option<(usize, Vec<u8>)>,
}

impl Shard {
    /// This shard's rows. `None` if a value is too long for every grid.
    pub fn changes(
        &self,
        rows: &[Row],
        write_number: impl Fn(usize) -> u64 + Sync,
    ) -> Option<Vec<Change>> {
        let Layout { salt, shards, .. } = &self.layout;
        let own = rows
            .par_iter()
            .enumerate()
            .filter(|(_, row)| shard_of(row.key, *shards) == self.number);
        let change = |(index, row): (usize, &Row)| {
            let hash = KeyHash::new(salt, row.key);
            let Some(value) = row.value else { return Some(Change { hash, entry: None }) };
            let grid =
                self.layout.grids().iter().position(|grid| value.len() <= grid.longest_value)?;
            let entry = entry::encode(&hash, value, &self.nonce, write_number(index));
            Some(Change { hash, entry: Some((grid, entry)) })
        };
        own.map(change).collect()
    }
}
