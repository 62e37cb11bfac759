//! Where a grid's buckets meet the two ways to store and scan them.

use std::ops::Range;

use blindkv_ring::torus::Torus;

use super::bytes::Bytes;
use super::shape::{GridShape, Scan};
use super::spectra::Spectra;
use crate::product::{Prepared, Vector};
use crate::rlwe::Pair;

/// Where a bucket's first polynomial is stored.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub matrix: usize,
    pub row: usize,
    pub column: usize,
}

/// All that storage sees of a bucket. Its bytes are made on demand, so few are in memory at once.
pub(super) struct Cell<'a> {
    pub at: Position,
    pub bytes: Box<dyn Fn() -> Vec<u8> + Send + Sync + 'a>,
}

/// Cells that some queries of a pass must see as they once were.
pub(super) struct Rewind<'a> {
    pub queries: Range<usize>,
    pub cells: Vec<Cell<'a>>,
}

/// Picks a row of each matrix: by a ciphertext for each row of spectra, or by a vector for bytes.
pub(super) struct Selector<'a> {
    pub rows: Vec<Pair>,
    pub vector: Option<Vector<'a>>,
}

pub(super) trait Storage: Send + Sync {
    /// At least the first `length` bytes of a cell.
    fn read(&self, torus: &Torus, at: Position, length: usize) -> Vec<u8>;
    /// Does ahead what it can of the next write, which must be of these cells.
    fn prepare(&self, _torus: &Torus, _cells: Vec<Cell>) -> Prepared {
        Prepared::default()
    }
    fn write(&mut self, torus: &Torus, cells: Vec<Cell>, prepared: Prepared);
    /// For each selector, the chosen rows end to end, a polynomial to a ciphertext.
    fn scan(&self, torus: &Torus, selectors: &[&Selector], rewinds: &[Rewind]) -> Vec<Vec<Pair>>;
}

/// What one shard's storage and its scan take.
pub(super) struct Demand {
    pub memory_bytes: usize,
    pub key_switches: usize,
    /// Rough, apart from the key switches.
    pub microseconds: f64,
}

impl GridShape {
    /// All zeros. The seed is public, and the same in all shards.
    pub(super) fn storage(self, torus: &Torus, seed: &[u8]) -> std::io::Result<Box<dyn Storage>> {
        Ok(match self.scan {
            Scan::Spectra => Box::new(Spectra::new(self)?),
            Scan::Bytes => Box::new(Bytes::new(torus, self, seed)?),
        })
    }

    pub(super) fn demand(&self) -> Demand {
        match self.scan {
            Scan::Spectra => Spectra::demand(self),
            Scan::Bytes => Bytes::demand(self),
        }
    }

    /// Of the noise that the scans leave in a reply, modulo the prime. A leaf's has variance `leaf`.
    pub(super) fn scan_variance(&self, shards: usize, leaf: f64) -> f64 {
        match self.scan {
            Scan::Spectra => shards as f64 * Spectra::variance(self, leaf),
            Scan::Bytes => Bytes::variance(self),
        }
    }
}
