//! Gathers a shard's entries, and then places them in the order of their tags. A client sees the
//! tags anyway, so where an entry lies tells it nothing of the keys or of the order of the rows.

use std::sync::Arc;

use blindkv_rows::Row;

use super::GridShape;
use super::draft::Draft;
use super::engine::BucketEngine;
use super::entry::{span_of, spans, tag_of};
use super::grid::{Grid, Identity};
use super::noise::decrypts_reliably;
use super::shard::{Change, Shard};
use super::table::BucketTable;
use crate::presets::FORMAT;
use crate::{Builder, Layout, Pool, Result, Seed, Table};

/// A grid's entries, each in the first of its two buckets, however full that gets.
type Heaps = Vec<Vec<u8>>;

pub(super) struct BucketBuilder {
    shard: Shard,
    /// `None` once a value is too long, or if the layout is too noisy to hold any.
    grids: Option<Vec<Heaps>>,
}

impl BucketBuilder {
    pub fn new(engine: Arc<BucketEngine>, layout: Layout, number: usize, seed: &Seed) -> Self {
        let nonce = blake3::derive_key("blindkv bucket nonce", seed);
        let nonce = nonce[..FORMAT.bucket.nonce_bytes].to_vec();
        let grids = layout.grids().iter().map(|shape| vec![Vec::new(); shape.buckets()]);
        // A saved layout may come from a planner with another model of the noise.
        let is_reliable = layout.grids().iter().all(|grid| decrypts_reliably(grid, layout.shards));
        Self {
            grids: is_reliable.then(|| grids.collect()),
            shard: Shard { engine, layout, number, nonce },
        }
    }

    fn gather(&mut self, rows: &[Row], may_replace: bool) {
        self.grids = self.grids.take().and_then(|mut grids| {
            let changes = Pool::Maintenance.run(|| self.shard.changes(rows, |_| 0))?;
            for Change { hash, entry } in changes {
                for (grid, shape) in self.shard.layout.grids().iter().enumerate() {
                    let heap = &mut grids[grid][shape.buckets_of(&hash)[0]];
                    if may_replace && let Some(old) = span_of(heap, &hash.tag) {
                        heap.drain(old);
                    }
                    if let Some((_, entry)) = entry.as_ref().filter(|entry| entry.0 == grid) {
                        heap.extend_from_slice(entry);
                    }
                }
            }
            Some(grids)
        });
    }
}

/// `None` if an entry finds no room. Entries stay in their row, so each row is sorted by itself.
fn place(shape: GridShape, mut heaps: Heaps) -> Option<Draft> {
    let mut draft = Draft::new(shape, vec![0; shape.buckets()]);
    let across = shape.buckets() / shape.rows;
    for (row, heaps) in heaps.chunks_exact_mut(across).enumerate() {
        let mut entries = Vec::new();
        for (heap, bucket) in heaps.iter().zip(row * across..) {
            entries.extend(spans(heap).map(|span| &heap[span]).map(|x| (tag_of(x), bucket, x)));
        }
        entries.sort_unstable_by_key(|&(tag, bucket, _)| (tag, bucket));
        for (_, bucket, entry) in entries {
            // A bucket overflows by an entry before it sends one away.
            let empty = |_| Vec::with_capacity(shape.capacity() + entry.len());
            draft.insert(bucket, entry, None, &empty).then_some(())?;
        }
        heaps.fill(Vec::new());
    }
    Some(draft)
}

impl Builder for BucketBuilder {
    fn add(&mut self, rows: &[Row]) {
        self.gather(rows, false);
    }

    fn amend(&mut self, rows: &[Row]) {
        self.gather(rows, true);
    }

    fn finish(self: Box<Self>, version: u64) -> Result<Option<Box<dyn Table>>> {
        let Self { shard, grids: Some(heaps) } = *self else { return Ok(None) };
        let shapes = shard.layout.grids();
        let drafts = shapes.iter().zip(heaps).map(|(&shape, heaps)| place(shape, heaps));
        let Some(drafts) = drafts.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let build = |(grid, draft)| {
            let (salt, nonce) = (shard.layout.salt, shard.nonce.clone());
            let identity = Identity { salt, shard: shard.number, grid, nonce };
            Grid::build(&shard.engine.torus, shapes[grid], identity, draft)
        };
        let grids: Result<_> =
            Pool::Maintenance.run(|| drafts.into_iter().enumerate().map(build).collect());
        Ok(Some(Box::new(BucketTable::new(shard, grids?, version))))
    }
}
