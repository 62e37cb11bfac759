//! A shard's rows and partitions. A write encodes the partitions that it touches again, and
//! lookups that have begun keep the old ones.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use blindkv_ring::Ciphertext;
use blindkv_rows::Row;
use parking_lot::Mutex;

use super::partition::{Cycle, Partition};
use super::plan::memory_bytes;
use super::record::Record;
use super::{CYCLE, EqualityEngine, Evaluator};
use crate::{Builder, KeyHash, Layout, Pool, Query, Result, Table, shard_of};

/// Which rows are in which cycle. Cycles 2p and 2p + 1 make partition p.
#[derive(Default)]
struct Rows {
    cycles: Vec<Cycle>,
    cycle_of: HashMap<u64, usize>,
}

/// The net effect of a batch on one fingerprint.
struct Change<'a> {
    hash: KeyHash,
    value: Option<&'a [u8]>,
}

impl Rows {
    fn record(&self, fingerprint: u64) -> Option<(usize, &Record)> {
        let &cycle = self.cycle_of.get(&fingerprint)?;
        Some((cycle, &self.cycles[cycle].records[&fingerprint]))
    }

    /// Returns the partitions that changed. `None`, with nothing changed, if a value is too long,
    /// two keys share a fingerprint, or more than `max_partitions` would be needed.
    fn apply(
        &mut self,
        layout: &Layout,
        shard: usize,
        rows: &[Row],
        max_partitions: usize,
    ) -> Option<BTreeSet<usize>> {
        let shape = layout.columns();
        let mut changes: BTreeMap<u64, Change> = BTreeMap::new();
        for row in rows.iter().filter(|row| shard_of(row.key, layout.shards) == shard) {
            let hash @ KeyHash { fingerprint, tag, .. } = KeyHash::new(&layout.salt, row.key);
            // The shard replaces the lowest bits, since no shard can check another's fingerprints.
            let fingerprint =
                fingerprint & !(layout.shards.next_power_of_two() as u64 - 1) | shard as u64;
            let earlier = changes.insert(fingerprint, Change { hash, value: row.value });
            let owner =
                earlier.map(|change| change.hash.tag).or(self.record(fingerprint).map(|r| r.1.tag));
            let is_valid = owner.is_none_or(|owner| owner == tag)
                && row.value.is_none_or(|value| shape.holds(value.len()));
            is_valid.then_some(())?;
        }

        // Find room for everything before anything moves.
        let mut cells: Vec<usize> = self.cycles.iter().map(|cycle| cycle.cells).collect();
        for (cycle, old) in changes.keys().filter_map(|&fingerprint| self.record(fingerprint)) {
            cells[cycle] -= shape.cells(old.value.len());
        }
        let mut cursor = 0;
        let mut placed = Vec::new();
        for (&fingerprint, &Change { hash, value }) in &changes {
            let Some(value) = value else { continue };
            let needed = shape.cells(value.len());
            let candidates = self.cycle_of.get(&fingerprint).copied().into_iter();
            let mut candidates = candidates.chain(cursor..cells.len()).chain(0..cursor);
            cursor =
                candidates.find(|&cycle| cells[cycle] + needed <= CYCLE).unwrap_or(cells.len());
            if cursor == cells.len() {
                (cells.len() < 2 * max_partitions).then(|| cells.push(0))?;
            }
            cells[cursor] += needed;
            placed.push((fingerprint, cursor, Record::new(&hash, value)));
        }

        let mut touched = BTreeSet::new();
        self.cycles.resize_with(cells.len(), Cycle::default);
        self.cycles.iter_mut().zip(cells).for_each(|(cycle, cells)| cycle.cells = cells);
        for fingerprint in changes.keys() {
            if let Some(cycle) = self.cycle_of.remove(fingerprint) {
                self.cycles[cycle].records.remove(fingerprint);
                touched.insert(cycle / 2);
            }
        }
        for (fingerprint, cycle, record) in placed {
            self.cycles[cycle].records.insert(fingerprint, record);
            self.cycle_of.insert(fingerprint, cycle);
            touched.insert(cycle / 2);
        }
        Some(touched)
    }
}

pub(super) struct EqualityBuilder<E: Evaluator> {
    engine: Arc<EqualityEngine<E>>,
    layout: Layout,
    shard: usize,
    /// `None` once a row has not fitted.
    rows: Option<Rows>,
}

impl<E: Evaluator> EqualityBuilder<E> {
    pub fn new(engine: Arc<EqualityEngine<E>>, layout: Layout, shard: usize) -> Self {
        // An empty table has one partition too, so that it answers like any other.
        let rows = Rows { cycles: vec![Cycle::default()], ..Rows::default() };
        Self { engine, layout, shard, rows: Some(rows) }
    }
}

impl<E: Evaluator> Builder for EqualityBuilder<E> {
    fn add(&mut self, rows: &[Row]) {
        let limit = self.layout.columns().max_partitions(self.layout.shards);
        self.rows.take_if(|all| all.apply(&self.layout, self.shard, rows, limit).is_none());
    }

    fn finish(self: Box<Self>, version: u64) -> Result<Option<Box<dyn Table>>> {
        let Self { engine, layout, shard, rows: Some(rows) } = *self else { return Ok(None) };
        let partitions = rows.cycles.len().div_ceil(2);
        let limit = layout.columns().max_partitions(layout.shards);
        let table = EqualityTable {
            engine,
            layout,
            shard,
            max_partitions: (partitions + partitions / 8).min(limit),
            rows: Mutex::new(rows),
            published: Mutex::new((version, Vec::new())),
        };
        table.publish(&table.rows.lock(), (0..partitions).collect(), version);
        Ok(Some(Box::new(table)))
    }
}

struct EqualityTable<E: Evaluator> {
    engine: Arc<EqualityEngine<E>>,
    layout: Layout,
    shard: usize,
    /// A table that outgrows this is planned again, since other columns may suit it better.
    max_partitions: usize,
    rows: Mutex<Rows>,
    published: Mutex<(u64, Vec<Arc<Partition<E>>>)>,
}

impl<E: Evaluator> EqualityTable<E> {
    fn publish(&self, rows: &Rows, touched: BTreeSet<usize>, version: u64) {
        let old = self.published.lock().1.clone();
        let partitions = rows.cycles.chunks(2).enumerate().map(|(number, cycles)| {
            if !touched.contains(&number) {
                return old[number].clone();
            }
            Arc::new(Pool::Maintenance.run(|| self.engine.encode(self.layout.columns(), cycles)))
        });
        let partitions = partitions.collect();
        *self.published.lock() = (version, partitions);
    }
}

impl<E: Evaluator> Table for EqualityTable<E> {
    fn write(&self, rows: &[Row], version: u64) -> bool {
        let mut all = self.rows.lock();
        let touched = all.apply(&self.layout, self.shard, rows, self.max_partitions);
        touched.map(|touched| self.publish(&all, touched, version)).is_some()
    }

    fn answer(&self, queries: &[Query]) -> (u64, Vec<Result<Vec<Ciphertext>>>) {
        let (version, partitions) = self.published.lock().clone();
        let partitions: Vec<_> = partitions.iter().map(Arc::as_ref).collect();
        let answer = |query| Pool::Equality.run(|| self.engine.retrieve(&partitions, query));
        (version, queries.iter().map(answer).collect())
    }

    fn memory_bytes(&self) -> usize {
        let partitions = self.published.lock().1.len();
        memory_bytes(&self.layout.preset, &self.layout.columns(), partitions)
    }
}
