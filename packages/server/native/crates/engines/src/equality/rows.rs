//! Which of a shard's rows are in which cycle. Cycles 2p and 2p + 1 make partition p.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use blindkv_rows::Row;

use super::CYCLE;
use super::partition::Cycle;
use super::record::Record;
use crate::{KeyHash, Layout, shard_of};

pub(super) struct Rows {
    pub cycles: Vec<Cycle>,
    cycle_of: HashMap<u64, usize>,
}

/// Where a batch of rows is to go.
pub(super) struct Placement {
    /// Cells in use in each cycle afterwards.
    cells: Vec<usize>,
    replaced: Vec<u64>,
    placed: Vec<(u64, usize, Record)>,
}

/// The net effect of a batch on one fingerprint.
struct Change<'a> {
    hash: KeyHash,
    value: Option<&'a [u8]>,
}

impl Rows {
    /// An empty table has one partition too, so that it answers like any other.
    pub fn new() -> Self {
        Self { cycles: vec![Cycle::default()], cycle_of: HashMap::new() }
    }

    fn record(&self, fingerprint: u64) -> Option<(usize, &Record)> {
        let &cycle = self.cycle_of.get(&fingerprint)?;
        Some((cycle, &self.cycles[cycle].records[&fingerprint]))
    }

    /// `None` if a value is too long, two keys share a fingerprint, or more than `max_partitions`
    /// would be needed.
    pub fn place(
        &self,
        layout: &Layout,
        shard: usize,
        rows: &[Row],
        max_partitions: usize,
    ) -> Option<Placement> {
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
        Some(Placement { cells, replaced: changes.into_keys().collect(), placed })
    }

    /// Returns the partitions that changed.
    pub fn apply(&mut self, Placement { cells, replaced, placed }: Placement) -> BTreeSet<usize> {
        let mut touched = BTreeSet::new();
        self.cycles.resize_with(cells.len(), Cycle::default);
        self.cycles.iter_mut().zip(cells).for_each(|(cycle, cells)| cycle.cells = cells);
        for fingerprint in &replaced {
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
        touched
    }
}
