//! Gathers a shard's entries, and then places them in the order of their tags. A client sees the
//! tags anyway, so where an entry lies tells it nothing of the keys or of the order of the rows.

use std::cell::Cell;
use std::sync::Arc;

use blindkv_rows::Row;

use super::GridShape;
use super::draft::Draft;
use super::entry::{span_of, spans, tag_of};
use super::grid::{Grid, Identity};
use super::noise::decrypts_reliably;
use super::table::{BucketTable, Change, Shard};
use crate::presets::FORMAT;
use crate::rlwe::Arithmetic;
use crate::{Builder, Layout, Pool, Result, Seed, Table};

/// A grid's entries, each in the emptier of its two buckets, however full that gets.
type Heaps = Vec<Vec<u8>>;

pub(super) struct BucketBuilder {
    shard: Shard,
    /// `None` once a value is too long, or if the layout is too noisy to hold any.
    grids: Option<Vec<Heaps>>,
}

impl BucketBuilder {
    pub fn new(arithmetic: Arc<Arithmetic>, layout: Layout, number: usize, seed: &Seed) -> Self {
        let nonce = blake3::derive_key("blindkv bucket nonce", seed);
        let nonce = nonce[..FORMAT.bucket.nonce_bytes].to_vec();
        let grids = layout.grids().iter().map(|shape| vec![Vec::new(); shape.buckets()]);
        // A saved layout may come from a planner with another model of the noise.
        let is_reliable = layout.grids().iter().all(|grid| decrypts_reliably(grid, layout.shards));
        Self {
            grids: is_reliable.then(|| grids.collect()),
            shard: Shard { arithmetic, layout, number, nonce },
        }
    }

    fn gather(&mut self, rows: &[Row], may_replace: bool) {
        let shard = &self.shard;
        let gather = |mut grids: Vec<Heaps>| {
            for Change { hash, entry } in shard.changes(rows, |_| 0)? {
                for (grid, shape) in shard.layout.grids().iter().enumerate() {
                    let pair = grids[grid].get_disjoint_mut(shape.buckets_of(&hash));
                    let [first, second] = pair.expect("a key has a bucket in each half");
                    for heap in [&mut *first, &mut *second] {
                        if may_replace && let Some(old) = span_of(heap, &hash.tag) {
                            heap.drain(old);
                        }
                    }
                    let Some((_, entry)) = entry.as_ref().filter(|x| x.0 == grid) else { continue };
                    let heap = if first.len() <= second.len() { first } else { second };
                    if heap.capacity() == 0 {
                        // A bucket overflows by an entry before it sends one away.
                        heap.reserve_exact(shape.capacity() + entry.len());
                    }
                    heap.extend_from_slice(entry);
                }
            }
            Some(grids)
        };
        self.grids = self.grids.take().and_then(|grids| Pool::Maintenance.run(|| gather(grids)));
    }
}

/// `None` if an entry finds no room. Entries stay in their row, so each row is sorted by itself.
fn place(shape: GridShape, mut heaps: Heaps) -> Option<Draft> {
    let mut draft = Draft::new(shape, vec![0; shape.buckets()]);
    let across = shape.buckets() / shape.rows;
    for (heaps, start) in heaps.chunks_exact_mut(across).zip((0..).step_by(across)) {
        let row = heaps.to_vec();
        let mut entries = Vec::new();
        for (heap, bucket) in row.iter().zip(start..) {
            let first = |entry| shape.other_bucket(bucket, entry).min(bucket);
            entries.extend(spans(heap).map(|span| &heap[span]).map(|x| (tag_of(x), first(x), x)));
        }
        entries.sort_unstable_by_key(|&(tag, first, _)| (tag, first));
        // The buckets take over the heaps' memory, so that a build needs it only once.
        heaps.iter_mut().for_each(Vec::clear);
        let spare = Cell::from_mut(heaps).as_slice_of_cells();
        let empty = |bucket: usize| spare[bucket - start].take();
        for (_, first, entry) in entries {
            draft.insert(first, entry, None, &empty).then_some(())?;
        }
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
            Grid::build(&shard.arithmetic.torus, shapes[grid], identity, draft)
        };
        let grids: Result<_> =
            Pool::Maintenance.run(|| drafts.into_iter().enumerate().map(build).collect());
        Ok(Some(Box::new(BucketTable::new(shard, grids?, version))))
    }
}
