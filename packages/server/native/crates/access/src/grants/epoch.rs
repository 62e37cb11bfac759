//! Seals a whole table for one epoch.
//!
//! A plaintext is `value || 1`, filled with zeros to its width. A key that has an audience but no
//! row gets a plaintext of zeros alone: its holders learn "absent" from that, so finding nothing
//! can mean "denied".
//!
//! Nothing here is drawn at random. Whatever differed between two builds of one epoch would mark
//! its row as a dummy, or as granted to nobody.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use smallvec::SmallVec;

use super::draws::Draws;
use super::padding::{Lengths, Widths, padded_count};
use super::ratchet::{Node, node_at, row_key};
use super::rules::{Census, Rules};
use crate::row_key::SEAL_BYTES;
use crate::rows::rewrite;
use crate::{Error, Result};

const VALUE_END: [u8; 1] = [1];

/// The nodes of one key's audiences in this epoch.
#[derive(Default)]
struct Audiences {
    nodes: SmallVec<Node, 1>,
    has_row: AtomicBool,
}

pub struct Epoch {
    number: u32,
    widths: Widths,
    audiences: HashMap<Vec<u8>, Audiences>,
    draws: Draws,
    /// Seals rows that have no audience, and dummies.
    nobody: [Node; 1],
    sealed_rows: Vec<AtomicUsize>,
}

impl Epoch {
    /// The `seed` is secret, and new for each epoch.
    pub fn new(rules: Rules, number: u32, widths: Widths, seed: &[u8; 32]) -> Self {
        let largest_group = rules.group_sizes().map(|(_, size)| size).max().unwrap_or(0);
        let mut audiences =
            HashMap::<_, Audiences>::with_capacity(largest_group + rules.rows.len());
        let mut add = |key: String, node| {
            audiences.entry(key.into_bytes()).or_default().nodes.push(node);
        };
        let mut rows: Vec<_> = rules.rows.into_iter().collect();
        rows.par_iter_mut().for_each(|(_, node)| *node = node_at(*node, number));
        rows.into_iter().for_each(|(key, node)| add(key, node));
        for group in rules.groups.into_values() {
            let node = node_at(group.seed, number);
            group.keys.into_iter().for_each(|key| add(key, node));
        }
        let sealed_rows = widths.0.iter().map(|_| AtomicUsize::new(0)).collect();
        let draws = Draws::new(seed);
        Self { number, widths, audiences, nobody: [draws.nobody()], draws, sealed_rows }
    }

    /// Appends a copy for each node, padded to the narrowest width that holds `length`.
    fn push_copies(
        &self,
        chunk: &mut Vec<u8>,
        nodes: &[Node],
        key: &[u8],
        plaintext: &[&[u8]],
        length: usize,
    ) -> Result<()> {
        let class = self.widths.class_of(length).ok_or(Error::ForeignRow)?;
        self.sealed_rows[class].fetch_add(nodes.len(), Relaxed);
        let padded = self.widths.0[class] + VALUE_END.len();
        let digest = Sha256::digest(key);
        nodes.iter().try_for_each(|node| {
            let row_key = row_key(node, self.number, &digest);
            row_key
                .push_sealed(chunk, key, plaintext, padded, |text| self.draws.nonce(&row_key, text))
        })
    }

    /// Stored rows to the engine's. Each row must come once.
    pub fn seal(&self, stored: &[u8]) -> Result<Vec<u8>> {
        rewrite(stored, |rows, chunk| {
            // Looking up a run at a time lets the cache misses overlap.
            let found: Vec<_> = rows.iter().map(|row| self.audiences.get(row.key)).collect();
            rows.iter().zip(found).try_for_each(|(row, audiences)| {
                let value = row.value.ok_or(Error::ForeignRow)?;
                let nodes = audiences.map_or(&self.nobody[..], |audiences| {
                    audiences.has_row.store(true, Relaxed);
                    &audiences.nodes
                });
                self.push_copies(chunk, nodes, row.key, &[value, &VALUE_END], value.len())
            })
        })
    }

    /// The rows that come last: marks for absent keys, and dummies that round each width's count.
    pub fn finish(&self, in_shard: impl Fn(&[u8]) -> bool) -> Result<Vec<u8>> {
        let mut chunk = Vec::new();
        for (key, audiences) in &self.audiences {
            if !audiences.has_row.load(Relaxed) && in_shard(key) {
                self.push_copies(&mut chunk, &audiences.nodes, key, &[], 0)?;
            }
        }
        for (rows, &width) in self.sealed_rows.iter().zip(&self.widths.0) {
            let real = rows.load(Relaxed);
            let keys = self.draws.dummy_keys(width).filter(|key| in_shard(key));
            for key in keys.take(padded_count(real, width) - real) {
                self.push_copies(&mut chunk, &self.nobody, &key, &[], width)?;
            }
        }
        Ok(chunk)
    }
}

/// The lengths that an epoch will give the engine, estimated without reading a row. If more keys
/// are absent than this allows for, the build plans again with more room.
pub fn sealed_lengths(
    census: Census,
    widths: Widths,
    stored: &Lengths,
    shards: usize,
) -> Vec<(usize, usize)> {
    let widths = widths.next(stored);
    let mut counts = widths.counts(stored).unwrap_or_default();
    let rows: usize = counts.iter().sum();
    if let Some(narrowest) = counts.first_mut() {
        *narrowest += census.keys.saturating_sub(rows).max(census.keys.min(1024));
    }
    let lengths = counts.iter().zip(&widths.0).map(|(&rows, &width)| {
        let copies = (rows * census.most_copies.max(1)).min(rows + census.extra_copies);
        let in_each_shard = padded_count(copies.div_ceil(shards), width);
        (width + VALUE_END.len() + SEAL_BYTES, in_each_shard * shards)
    });
    lengths.collect()
}
