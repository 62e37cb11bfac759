//! Which of a shard's rows are in which cycle. Cycles 2p and 2p + 1 make partition p.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use blindkv_rows::Row;

use super::CYCLE;
use super::partition::Cycle;
use super::record::{Columns, Record};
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

/// The net effect of puts and deletes on each fingerprint: its key's tag, and its new record.
/// They are placed in this order, so a row's slot tells nothing of its key.
#[derive(Default)]
pub(super) struct Changes(BTreeMap<u64, ([u8; 8], Option<Record>)>);

impl Changes {
    /// `None` if a value is too long, or two keys share a fingerprint.
    pub fn with(mut self, layout: &Layout, shard: usize, rows: &[Row]) -> Option<Self> {
        for row in rows.iter().filter(|row| shard_of(row.key, layout.shards) == shard) {
            let hash @ KeyHash { fingerprint, tag, .. } = KeyHash::new(&layout.salt, row.key);
            // The shard replaces the lowest bits, since no shard can check another's fingerprints.
            let fingerprint =
                fingerprint & !(layout.shards.next_power_of_two() as u64 - 1) | shard as u64;
            let record = row.value.map(|value| Record::new(&hash, value));
            let earlier = self.0.insert(fingerprint, (tag, record));
            let is_valid = earlier.is_none_or(|(owner, _)| owner == tag)
                && row.value.is_none_or(|value| layout.columns().holds(value.len()));
            is_valid.then_some(())?;
        }
        Some(self)
    }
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

    /// `None` if another key has one of the fingerprints, or more than `max_partitions` would be
    /// needed.
    pub fn place(
        &self,
        shape: Columns,
        Changes(changes): Changes,
        max_partitions: usize,
    ) -> Option<Placement> {
        let mut cells: Vec<usize> = self.cycles.iter().map(|cycle| cycle.cells).collect();
        let mut replaced = Vec::new();
        for (&fingerprint, (tag, _)) in &changes {
            let Some((cycle, old)) = self.record(fingerprint) else { continue };
            (old.tag == *tag).then_some(())?;
            cells[cycle] -= shape.cells(old.value.len());
            replaced.push(fingerprint);
        }
        let mut cursor = 0;
        let mut placed = Vec::new();
        for (fingerprint, (_, record)) in changes {
            let Some(record) = record else { continue };
            let needed = shape.cells(record.value.len());
            let candidates = self.cycle_of.get(&fingerprint).copied().into_iter();
            let mut candidates = candidates.chain(cursor..cells.len()).chain(0..cursor);
            cursor =
                candidates.find(|&cycle| cells[cycle] + needed <= CYCLE).unwrap_or(cells.len());
            if cursor == cells.len() {
                (cells.len() < 2 * max_partitions).then(|| cells.push(0))?;
            }
            cells[cursor] += needed;
            placed.push((fingerprint, cursor, record));
        }
        Some(Placement { cells, replaced, placed })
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
