//! Stores matrices of bytes as they are, and picks a row of each through [`crate::product`].
//!
//! A column's noise grows with its squares, and every bucket has the same nonce and like headers in
//! the same columns. So each cell is whitened: XORed with a public pad of its own.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use blindkv_ring::torus::Torus;
use rayon::prelude::*;

use super::shape::GridShape;
use super::spectra::PRODUCT;
use super::storage::{Cell, Demand, Position, Rewind, Selector, Storage};
use crate::Pool;
use crate::product::{Earlier, Matrix, PAGE, Patch, Prepared, Size};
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
    Size { matrices: shape.matrices(), rows: shape.matrix_rows(), pages: shape.matrix_columns() }
}

impl Bytes {
    pub fn new(torus: &Torus, shape: GridShape, seed: &[u8]) -> std::io::Result<Self> {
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

    /// It undoes itself.
    fn whiten(&self, at: Position, mut bytes: Vec<u8>) -> Vec<u8> {
        let (mut hasher, mut pad) = (self.pads.clone(), vec![0; bytes.len()]);
        for number in [at.matrix, at.row, at.column] {
            hasher.update(&(number as u32).to_le_bytes());
        }
        hasher.finalize_xof().fill(&mut pad);
        bytes.iter_mut().zip(pad).for_each(|(byte, pad)| *byte ^= pad);
        bytes
    }

    fn patches(&self, cells: &[Cell]) -> Vec<Patch> {
        strips(cells).into_iter().map(|(strip, cells)| self.patch(strip, cells)).collect()
    }

    fn patch<'a, C: Borrow<Cell<'a>> + Send>(
        &self,
        (matrix, column): Strip,
        cells: Vec<C>,
    ) -> Patch {
        let row = |cell: C| {
            let Cell { at, bytes } = cell.borrow();
            (at.row, self.whiten(*at, bytes()))
        };
        let rows = cells.into_par_iter().map(row).collect();
        Patch { matrix, pages: column..column + self.depth, rows }
    }
}

/// The matrix and the column that some cells share.
type Strip = (usize, usize);

fn strips<'a, C: Borrow<Cell<'a>>>(cells: impl IntoIterator<Item = C>) -> BTreeMap<Strip, Vec<C>> {
    let mut strips = BTreeMap::<_, Vec<_>>::new();
    for cell in cells {
        let Position { matrix, column, .. } = cell.borrow().at;
        strips.entry((matrix, column)).or_default().push(cell);
    }
    strips
}

impl Storage for Bytes {
    fn read(&self, _: &Torus, at: Position, length: usize) -> Vec<u8> {
        self.whiten(at, self.matrix.read(at.matrix, at.row, at.column, length))
    }

    fn prepare(&self, torus: &Torus, cells: Vec<Cell>) -> Prepared {
        Pool::Maintenance.run(|| self.matrix.prepare(torus, &self.patches(&cells)))
    }

    fn write(&mut self, torus: &Torus, cells: Vec<Cell>, mut prepared: Prepared) {
        for (strip, cells) in strips(cells) {
            let patch = self.patch(strip, cells);
            self.matrix.write(torus, &patch, &mut prepared);
        }
    }

    fn scan(&self, torus: &Torus, selectors: &[&Selector], rewinds: &[Rewind]) -> Vec<Vec<Pair>> {
        let vectors: Vec<_> = selectors.iter().flat_map(|selector| &selector.vector).collect();
        let earlier = rewinds
            .iter()
            .map(|x| Earlier { vectors: x.queries.clone(), patches: self.patches(&x.cells) });
        let rows = self.matrix.multiply(torus, &vectors, &Vec::from_iter(earlier)).into_iter();
        rows.map(|pages| pages.into_iter().map(|page| into_pair(torus, page)).collect()).collect()
    }
}
