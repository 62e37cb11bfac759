//! Stores matrices of bytes as they are, and picks a row of each through [`crate::product`].
//!
//! A column's noise grows with its squares, and every bucket has the same nonce and like headers in
//! the same columns. So each cell is whitened: XORed with a public pad of its own.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use blindkv_ring::torus::Torus;
use rayon::prelude::*;

use super::shape::GridShape;
use super::spectra::PRODUCT;
use super::storage::{Cell, Demand, Position, Rewind, Selector, Storage, Write};
use crate::product::{Earlier, Matrix, PAGE, Patch, Plaintexts, Size};
use crate::rlwe::{PARAMETERS, Pair, into_pair, uniform};

/// Rough microseconds for one byte of a scan.
const BYTE: f64 = 4.5e-5;

pub(super) struct Bytes {
    depth: usize,
    matrix: Matrix,
    /// Has taken in the seed.
    pads: blake3::Hasher,
}

fn size(shape: &GridShape) -> Size {
    let (rows, pages) = (shape.matrix_rows(), shape.matrix_columns());
    Size { matrices: shape.matrices(), rows, pages, lanes: shape.split }
}

impl Bytes {
    pub fn new(torus: &Torus, shape: GridShape, seed: &[u8]) -> io::Result<Self> {
        assert_eq!(shape.layer_bytes(), PAGE);
        let pads = blake3::Hasher::new_derive_key("blindkv whitening").update(seed).clone();
        Ok(Self { depth: shape.depth, matrix: Matrix::new(torus, size(&shape), seed)?, pads })
    }

    pub fn demand(shape: &GridShape) -> Demand {
        let size = size(shape);
        Demand {
            memory_bytes: size.memory_bytes(),
            key_switches: size.key_switches(),
            microseconds: size.bytes() as f64 * BYTE + size.plaintexts() as f64 * PRODUCT,
        }
    }

    /// Of the noise in a scan, modulo the prime.
    pub fn variance(shape: &GridShape) -> f64 {
        size(shape).variance(uniform(256.0)) * (PARAMETERS.primes[0] as f64).powi(2)
    }

    /// It undoes itself. The bytes begin at `start` in their cell.
    fn whiten(&self, at: Position, start: usize, mut bytes: Vec<u8>) -> Vec<u8> {
        let (mut hasher, mut pad) = (self.pads.clone(), vec![0; bytes.len()]);
        for number in [at.matrix, at.row, at.column] {
            hasher.update(&(number as u32).to_le_bytes());
        }
        let mut stream = hasher.finalize_xof();
        stream.set_position(start as u64);
        stream.fill(&mut pad);
        bytes.iter_mut().zip(pad).for_each(|(byte, pad)| *byte ^= pad);
        bytes
    }

    /// One for each page of a strip.
    fn patches<C: Borrow<Cell> + Send>(&self, (matrix, first): Strip, cells: Vec<C>) -> Vec<Patch> {
        let row = |cell: C| {
            let Cell { at, bytes } = cell.borrow();
            (at.row, self.whiten(*at, 0, bytes()))
        };
        let mut rows: Vec<_> = cells.into_par_iter().map(row).collect();
        let mut patches = Vec::new();
        for layer in (1..self.depth).rev() {
            let tails = rows.iter_mut().map(|(row, bytes)| (*row, bytes.split_off(layer * PAGE)));
            patches.push(Patch { matrix, page: first + layer, rows: tails.collect() });
        }
        patches.push(Patch { matrix, page: first, rows });
        patches
    }

    fn all_patches<C: Borrow<Cell> + Send>(
        &self,
        cells: impl IntoIterator<Item = C>,
    ) -> Vec<Patch> {
        strips(cells).into_iter().flat_map(|(strip, cells)| self.patches(strip, cells)).collect()
    }
}

/// The matrix and the column that some cells share.
type Strip = (usize, usize);

fn strips<C: Borrow<Cell>>(cells: impl IntoIterator<Item = C>) -> BTreeMap<Strip, Vec<C>> {
    let mut strips = BTreeMap::<_, Vec<_>>::new();
    for cell in cells {
        let Position { matrix, column, .. } = cell.borrow().at;
        strips.entry((matrix, column)).or_default().push(cell);
    }
    strips
}

impl Storage for Bytes {
    fn read(&self, _: &Torus, at: Position, Range { start, end }: Range<usize>) -> Vec<u8> {
        let first = at.column * PAGE;
        self.whiten(at, start, self.matrix.read(at.matrix, at.row, first + start..first + end))
    }

    fn prepare(&self, torus: &Torus, cells: Vec<Cell>) -> io::Result<Write> {
        let changes = self.all_patches(cells).into_iter().map(|x| self.matrix.prepare(torus, x));
        Ok(Write { changes: changes.collect::<io::Result<_>>()?, ..Write::default() })
    }

    fn write(&mut self, torus: &Torus, Write { changes, cells }: Write) -> io::Result<()> {
        changes.into_iter().for_each(|change| self.matrix.commit(torus, change));
        // A strip at a time, so that a build gives back its cells' memory as it goes.
        for (strip, cells) in strips(cells) {
            for patch in self.patches(strip, cells) {
                self.matrix.fill(torus, &patch)?;
            }
        }
        Ok(())
    }

    fn page(&self, number: usize) -> Option<Arc<Plaintexts>> {
        Some(self.matrix.plaintexts(number))
    }

    fn scan(&self, torus: &Torus, selectors: &[&Selector], rewinds: &[Rewind]) -> Vec<Vec<Pair>> {
        let vectors: Vec<_> = selectors.iter().flat_map(|selector| &selector.vector).collect();
        let earlier = rewinds.iter().map(|Rewind { queries, cells, pages }| Earlier {
            vectors: queries.clone(),
            patches: self.all_patches(cells),
            pages: pages.clone(),
        });
        let rows = self.matrix.multiply(torus, &vectors, &Vec::from_iter(earlier)).into_iter();
        rows.map(|pages| pages.into_iter().map(|page| into_pair(torus, page)).collect()).collect()
    }
}
