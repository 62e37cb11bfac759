//! A shard's grids: built once, then written in place between lookups.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use blindkv_ring::Ciphertext;
use blindkv_rows::Row;
use parking_lot::{RwLock, RwLockUpgradableReadGuard};
use rayon::prelude::*;

use super::circuit::GridQuery;
use super::draft::Draft;
use super::entry;
use super::grid::Grid;
use crate::rlwe::Arithmetic;
use crate::{Drafted, History, KeyHash, Layout, Pool, Query, Result, Table, shard_of};

/// Queries in one pass over memory. More would save little, and each takes tens of megabytes.
const QUERIES_PER_PASS: usize = 4;

/// What a builder hands on to its table.
pub(super) struct Shard {
    pub arithmetic: Arc<Arithmetic>,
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

pub(super) struct BucketTable {
    shard: Shard,
    state: RwLock<State>,
    /// Rows drafted since the build.
    writes: AtomicU64,
    history: History,
}

struct State {
    grids: Vec<Grid>,
    commits: u64,
}

impl BucketTable {
    pub fn new(shard: Shard, grids: Vec<Grid>, version: u64) -> Self {
        let state = RwLock::new(State { grids, commits: 0 });
        Self { shard, state, writes: 0.into(), history: History::new(version) }
    }

    fn drafts(&self, grids: &[Grid], rows: &[Row]) -> Option<Vec<Draft>> {
        let writes = self.writes.fetch_add(rows.len() as u64, Ordering::Relaxed);
        let source =
            |grid: usize| move |bucket| grids[grid].read(&self.shard.arithmetic.torus, bucket);
        let mut drafts: Vec<Draft> = grids.iter().map(Grid::draft).collect();
        for Change { hash, entry } in self.shard.changes(rows, |index| writes + 1 + index as u64)? {
            // The old value may be in any grid. The new one's is the likeliest.
            let likeliest = entry.as_ref().map_or(0, |(grid, _)| *grid);
            let mut candidates = (likeliest..grids.len()).chain(0..likeliest);
            let old = candidates
                .find_map(|grid| Some((grid, drafts[grid].remove(&hash, &source(grid))?)));
            if let Some((grid, entry)) = entry {
                let vacated = old.filter(|old| old.0 == grid).map(|old| old.1);
                let [first, _] = grids[grid].shape.buckets_of(&hash);
                drafts[grid].insert(first, &entry, vacated, &source(grid)).then_some(())?;
            }
        }
        Some(drafts)
    }

    /// A query's ciphertexts, grid by grid.
    fn read<'a>(&self, query: &Query<'a>) -> Result<Vec<GridQuery<'a>>> {
        query.check_wanted()?;
        let (Shard { arithmetic, layout, .. }, mut bytes) = (&self.shard, query.bytes);
        let for_grid = |shape| GridQuery::read(arithmetic, shape, layout.shards, query, &mut bytes);
        layout.grids().iter().map(for_grid).collect()
    }

    fn pass(&self, grids: &[Grid], queries: &[Query]) -> Vec<Result<Vec<Ciphertext>>> {
        let Shard { arithmetic, layout, number, .. } = &self.shard;
        let mut read: Vec<_> =
            queries.iter().map(|query| self.read(query).map(Vec::into_iter)).collect();
        let ask = |grid| {
            let valid = read.iter_mut().flatten().filter_map(Iterator::next).collect();
            arithmetic.retrieve(grid, (*number, layout.shards), valid).into_iter()
        };
        let mut retrieved: Vec<_> = grids.iter().map(ask).collect();
        let mut next = || retrieved.iter_mut().filter_map(Iterator::next).flatten().collect();
        read.into_iter().map(|query| query.map(|_| next())).collect()
    }
}

impl Table for BucketTable {
    fn draft(&self, rows: &[Row]) -> Option<Drafted> {
        let State { grids, commits, .. } = &*self.state.read();
        Some(Drafted::new(Pool::Maintenance.run(|| self.drafts(grids, rows))?, *commits))
    }

    fn commit(&self, drafted: Drafted, version: u64) {
        let (state, torus) = (self.state.upgradable_read(), &self.shard.arithmetic.torus);
        let (grids, mut commits) = (&state.grids, state.commits);
        let drafts: Vec<Draft> = drafted.open(&mut commits);
        // Lookups go on meanwhile.
        let prepare = |(grid, draft): (&Grid, _)| grid.prepare(torus, draft);
        let prepared: Vec<_> =
            Pool::Maintenance.run(|| grids.iter().zip(drafts).map(prepare).collect());
        let state: &mut State = &mut RwLockUpgradableReadGuard::upgrade(state);
        state.commits = commits;
        let changed = prepared.iter().enumerate();
        let changed =
            changed.flat_map(|(grid, x)| x.pieces.iter().map(move |&piece| (grid, piece)));
        self.history.advance(version, changed, |(grid, x)| state.grids[grid].keep(torus, x));
        // The lookups' own threads are idle now, and the others may be deep in a build.
        Pool::Bucket.run(|| {
            state.grids.iter_mut().zip(prepared).for_each(|(grid, x)| grid.commit(torus, x));
        });
    }

    fn answer(&self, queries: &[Query]) -> (u64, Vec<Result<Vec<Ciphertext>>>) {
        let State { grids, .. } = &*self.state.read();
        let version = self.history.latest().number;
        let passes = queries.chunks(QUERIES_PER_PASS);
        (version, passes.flat_map(|pass| Pool::Bucket.run(|| self.pass(grids, pass))).collect())
    }

    fn history(&self) -> &History {
        &self.history
    }
}
