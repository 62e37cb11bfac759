//! A shard's grids: built once, then written in place between lookups.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use blindkv_ring::Ciphertext;
use blindkv_rows::Row;
use parking_lot::RwLock;
use rayon::prelude::*;

use super::draft::Draft;
use super::engine::{BucketEngine, GridQuery};
use super::entry;
use super::grid::{Grid, Identity};
use super::noise::decrypts_reliably;
use crate::presets::FORMAT;
use crate::{
    Builder, Drafted, Engine, Error, KeyHash, Layout, Pool, Query, Result, Table, shard_of, wire,
};

/// Queries in one pass over memory. More would save little, and each takes tens of megabytes.
const QUERIES_PER_PASS: usize = 4;
/// A call with more queries than this holds the table for a long time.
const SHORT_CALL: usize = 16;

/// What a builder hands on to its table.
struct Shard {
    engine: Arc<BucketEngine>,
    layout: Layout,
    number: usize,
    /// Fresh for each build, because a restart builds again under the same salt.
    nonce: Vec<u8>,
}

/// A row, ready to be placed.
struct Change {
    hash: KeyHash,
    /// The grid and the entry, or `None` to delete.
    entry: Option<(usize, Vec<u8>)>,
}

impl Shard {
    /// This shard's rows. `None` if a value is too long for every grid.
    fn changes(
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

pub(super) struct BucketBuilder {
    shard: Shard,
    /// `None` once a row has found no room, or if the layout is too noisy to hold any.
    drafts: Option<Vec<Draft>>,
}

impl BucketBuilder {
    pub fn new(engine: Arc<BucketEngine>, layout: Layout, number: usize) -> Result<Self> {
        let mut nonce = vec![0; FORMAT.bucket.nonce_bytes];
        getrandom::fill(&mut nonce).map_err(|error| Error::Internal(error.to_string()))?;
        let drafts =
            layout.grids().iter().map(|&shape| Draft::new(shape, vec![0; shape.buckets()]));
        // A saved layout may come from a planner with another model of the noise.
        let is_reliable = layout.grids().iter().all(|grid| decrypts_reliably(grid, layout.shards));
        Ok(Self {
            drafts: is_reliable.then(|| drafts.collect()),
            shard: Shard { engine, layout, number, nonce },
        })
    }
}

impl Builder for BucketBuilder {
    fn add(&mut self, rows: &[Row]) {
        let (shard, grids) = (&self.shard, self.shard.layout.grids());
        let place = |mut drafts: Vec<Draft>| {
            for Change { hash, entry } in shard.changes(rows, |_| 0)? {
                let Some((grid, entry)) = entry else { continue };
                // A bucket overflows by an entry before it sends one away.
                let empty = |_| Vec::with_capacity(grids[grid].capacity() + entry.len());
                drafts[grid].insert(&hash, &entry, None, &empty).then_some(())?;
            }
            Some(drafts)
        };
        self.drafts = self.drafts.take().and_then(|drafts| Pool::Maintenance.run(|| place(drafts)));
    }

    fn finish(self: Box<Self>, version: u64) -> Result<Option<Box<dyn Table>>> {
        let Self { shard, drafts: Some(drafts) } = *self else { return Ok(None) };
        let build = |(grid, draft)| {
            let (salt, nonce) = (shard.layout.salt, shard.nonce.clone());
            let identity = Identity { salt, shard: shard.number, grid, nonce };
            Grid::build(&shard.engine.torus, shard.layout.grids()[grid], identity, draft)
        };
        let grids: Result<_> =
            Pool::Maintenance.run(|| drafts.into_iter().enumerate().map(build).collect());
        let state = RwLock::new(State { grids: grids?, version, commits: 0 });
        Ok(Some(Box::new(BucketTable {
            shard,
            state,
            writes: 0.into(),
            long_calls: RwLock::new(()),
        })))
    }
}

struct BucketTable {
    shard: Shard,
    state: RwLock<State>,
    /// Rows drafted since the build.
    writes: AtomicU64,
    /// A write waits for long calls here, where it does not hold up the short ones behind it.
    long_calls: RwLock<()>,
}

struct State {
    grids: Vec<Grid>,
    version: u64,
    commits: u64,
}

impl BucketTable {
    fn drafts(&self, grids: &[Grid], rows: &[Row]) -> Option<Vec<Draft>> {
        let writes = self.writes.fetch_add(rows.len() as u64, Ordering::Relaxed);
        let source = |grid: usize| move |bucket| grids[grid].read(&self.shard.engine.torus, bucket);
        let mut drafts: Vec<Draft> = grids.iter().map(Grid::draft).collect();
        for Change { hash, entry } in self.shard.changes(rows, |index| writes + 1 + index as u64)? {
            // The old value may be in any grid. The new one's is the likeliest.
            let likeliest = entry.as_ref().map_or(0, |(grid, _)| *grid);
            let mut candidates = (likeliest..grids.len()).chain(0..likeliest);
            let old = candidates
                .find_map(|grid| Some((grid, drafts[grid].remove(&hash, &source(grid))?)));
            if let Some((grid, entry)) = entry {
                let vacated = old.filter(|old| old.0 == grid).map(|old| old.1);
                drafts[grid].insert(&hash, &entry, vacated, &source(grid)).then_some(())?;
            }
        }
        Some(drafts)
    }

    /// A query's ciphertexts, grid by grid.
    fn read<'a>(&self, query: &Query<'a>) -> Result<Vec<GridQuery<'a>>> {
        query.check_wanted()?;
        let (Shard { engine, layout, .. }, mut bytes) = (&self.shard, query.bytes);
        let for_grid = |grid: &super::GridShape| {
            let count = grid.query_ciphertexts(layout.shards);
            let ciphertexts = (0..count).map(|_| wire::read_fresh(engine.ring(), &mut bytes));
            Ok((query.keys.get()?, ciphertexts.collect::<Result<_>>()?))
        };
        layout.grids().iter().map(for_grid).collect()
    }

    fn pass(&self, grids: &[Grid], queries: &[Query]) -> Vec<Result<Vec<Ciphertext>>> {
        let Shard { engine, layout, number, .. } = &self.shard;
        let mut read: Vec<_> =
            queries.iter().map(|query| self.read(query).map(Vec::into_iter)).collect();
        let mut results: Vec<_> = read
            .iter()
            .map(|query| query.as_ref().map(|_| Vec::new()).map_err(Error::clone))
            .collect();
        for grid in grids {
            let valid = read.iter_mut().flatten().filter_map(Iterator::next).collect();
            let retrieved = engine.retrieve(grid, (*number, layout.shards), valid);
            results
                .iter_mut()
                .flatten()
                .zip(retrieved)
                .for_each(|(result, more)| result.extend(more));
        }
        results
    }
}

impl Table for BucketTable {
    fn draft(&self, rows: &[Row]) -> Option<Drafted> {
        let State { grids, commits, .. } = &*self.state.read();
        Some(Drafted::new(Pool::Maintenance.run(|| self.drafts(grids, rows))?, *commits))
    }

    fn commit(&self, drafted: Drafted, version: u64) {
        let _turn = self.long_calls.write();
        let state: &mut State = &mut self.state.write();
        let drafts: Vec<Draft> = drafted.open(&mut state.commits);
        // The lookups' own threads are idle now, and the others may be deep in a build.
        Pool::Bucket.run(|| {
            for (grid, draft) in state.grids.iter_mut().zip(drafts) {
                grid.commit(&self.shard.engine.torus, draft);
            }
        });
        state.version = version;
    }

    fn answer(&self, queries: &[Query]) -> (u64, Vec<Result<Vec<Ciphertext>>>) {
        let _turn = (queries.len() > SHORT_CALL).then(|| self.long_calls.read());
        let State { grids, version, .. } = &*self.state.read();
        let passes = queries.chunks(QUERIES_PER_PASS);
        (*version, passes.flat_map(|pass| Pool::Bucket.run(|| self.pass(grids, pass))).collect())
    }

    fn memory_bytes(&self) -> usize {
        self.shard.layout.grids().iter().map(super::GridShape::memory_bytes).sum()
    }
}
