//! Where a grid's buckets meet the two ways to store and scan them.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use blindkv_ring::torus::Torus;

use super::bytes::Bytes;
use super::shape::{GridShape, Scan};
use super::spectra::Spectra;
use crate::product::{Change, Plaintexts, Vector};
use crate::rlwe::Pair;

/// Where a cell's first polynomial is stored.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub matrix: usize,
    pub row: usize,
    pub column: usize,
}

/// All that storage sees: a bucket, or those that share a polynomial, end to end. Its bytes are
/// made on demand, so few are in memory at once.
pub(super) struct Cell {
    pub at: Position,
    pub bytes: Box<dyn Fn() -> Vec<u8> + Send + Sync>,
}

/// What some queries of a pass must see as it once was. Every query is in one.
pub(super) struct Rewind {
    pub queries: Range<usize>,
    pub cells: Vec<Cell>,
    pub pages: Vec<(usize, Arc<Plaintexts>)>,
}

/// A write: what has been worked out ahead, and the cells that are left.
#[derive(Default)]
pub(super) struct Write {
    pub changes: Vec<Change>,
    pub cells: Vec<Cell>,
}

/// Picks a row of each matrix: by a ciphertext for each row of spectra, or by a vector for bytes.
pub(super) struct Selector<'a> {
    pub rows: Vec<Pair>,
    pub vector: Option<Vector<'a>>,
}

pub(super) trait Storage: Send + Sync {
    /// Some bytes of a cell.
    fn read(&self, torus: &Torus, at: Position, range: Range<usize>) -> Vec<u8>;
    /// Does ahead what it can of the next write.
    fn prepare(&self, _torus: &Torus, cells: Vec<Cell>) -> io::Result<Write> {
        Ok(Write { cells, ..Write::default() })
    }
    fn write(&mut self, torus: &Torus, write: Write) -> io::Result<()>;
    /// What a change to a page replaces, if this storage has pages.
    fn page(&self, _number: usize) -> Option<Arc<Plaintexts>> {
        None
    }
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
    pub(super) fn storage(self, torus: &Torus, seed: &[u8]) -> io::Result<Box<dyn Storage>> {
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
