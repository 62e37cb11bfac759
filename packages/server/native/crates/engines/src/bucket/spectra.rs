//! Stores matrices of bytes as the spectra of plaintexts, and picks a row of each under encryption.
//! It knows nothing of what the bytes mean.

use std::ops::Range;

use blindkv_ring::torus::{Entry, PackedMatrix, Rows, Torus};
use blindkv_ring::{Limb, bits};
use rayon::prelude::*;

use super::shape::GridShape;
use super::storage::{Cell, Demand, Position, Rewind, Selector, Storage, Write};
use crate::rlwe::{PARAMETERS, Pair, interleaved, product_variance, uniform};

/// Polynomials that are encoded before they are stored: few enough to stay in cache.
const WRITE_BATCH: usize = 64;
/// Rows whose cells are stored together, because they are neighbours in memory.
const ROW_RUN: usize = 32;
/// Rough microseconds for one polynomial of a scan.
pub(super) const PRODUCT: f64 = 1.2;

pub(super) struct Spectra {
    shape: GridShape,
    matrices: Vec<PackedMatrix>,
}

impl Spectra {
    pub fn new(shape: GridShape) -> std::io::Result<Self> {
        let (rows, columns) = (shape.matrix_rows(), shape.matrix_columns());
        let matrix = |_| PackedMatrix::new(PARAMETERS.degree, rows, columns, shape.plain_bits);
        Ok(Self { shape, matrices: (0..shape.matrices()).map(matrix).collect::<Result<_, _>>()? })
    }

    pub fn demand(shape: &GridShape) -> Demand {
        let (rows, columns) = (shape.matrix_rows(), shape.matrix_columns());
        Demand {
            memory_bytes: shape.matrices()
                * PackedMatrix::bytes_for(PARAMETERS.degree, rows, columns),
            key_switches: shape.matrices() * rows,
            microseconds: (shape.matrices() * rows * columns) as f64 * PRODUCT,
        }
    }

    /// Of the noise in one shard's scan, modulo the prime, where a selector's has variance `leaf`.
    pub fn variance(shape: &GridShape, leaf: f64) -> f64 {
        let plaintext = uniform((1u64 << shape.plain_bits) as f64);
        shape.matrix_rows() as f64 * product_variance(leaf, plaintext, shape.plain_bits)
    }

    /// A cell's columns, each with its bytes cut into signed coefficients.
    fn layers(&self, cell: &Cell) -> impl Iterator<Item = (usize, Limb)> + use<> {
        let (shape, bytes) = (self.shape, (cell.bytes)());
        (cell.at.column..).zip((0..shape.depth).map(move |layer| {
            let mut coefficients = Limb::zero(PARAMETERS.degree);
            let layer = &bytes[layer * shape.layer_bytes()..][..shape.layer_bytes()];
            bits::unpack_signed(layer, shape.plain_bits, &mut coefficients);
            if shape.split == 1 {
                return coefficients;
            }
            let (degree, runs) = (coefficients.len(), coefficients.len() / shape.split);
            Limb::from_fn(degree, |at| coefficients[interleaved(at, degree, runs)])
        }))
    }
}

impl Storage for Spectra {
    fn read(&self, torus: &Torus, at: Position, range: Range<usize>) -> Vec<u8> {
        let mut bytes = vec![0; range.end.next_multiple_of(self.shape.layer_bytes())];
        for (layer, column) in bytes.chunks_exact_mut(self.shape.layer_bytes()).zip(at.column..) {
            let stored = self.matrices[at.matrix].read(torus, at.row, column);
            let (degree, lanes) = (stored.len(), self.shape.split);
            let coefficients = Limb::from_fn(degree, |at| stored[interleaved(at, degree, lanes)]);
            bits::pack_signed(&coefficients, self.shape.plain_bits, layer);
        }
        bytes[range].to_vec()
    }

    fn write(&mut self, torus: &Torus, Write { mut cells, .. }: Write) -> std::io::Result<()> {
        cells.sort_unstable_by_key(|Cell { at, .. }| {
            (at.matrix, at.row / ROW_RUN, at.column, at.row)
        });
        let (mut cells, size) =
            (cells.into_iter().peekable(), WRITE_BATCH.div_ceil(self.shape.depth));
        while let Some(number) = cells.peek().map(|cell| cell.at.matrix) {
            let batch = (0..size).map_while(|_| cells.next_if(|cell| cell.at.matrix == number));
            let encode = |cell: Cell| -> Vec<Entry> {
                let entry =
                    |(column, x)| self.matrices[number].entry(torus, cell.at.row, column, x);
                self.layers(&cell).map(entry).collect()
            };
            let entries = Vec::from_iter(batch).into_par_iter().flat_map_iter(encode).collect();
            self.matrices[number].write(torus, entries);
        }
        Ok(())
    }

    fn scan(&self, torus: &Torus, selectors: &[&Selector], rewinds: &[Rewind]) -> Vec<Vec<Pair>> {
        let (rows, columns) = (self.shape.matrix_rows(), self.shape.matrix_columns());
        let mut sums: Vec<Vec<Pair>> = selectors.iter().map(|_| Vec::new()).collect();
        for (number, matrix) in self.matrices.iter().enumerate() {
            let own: Vec<_> = selectors.iter().map(|x| &x.rows[number * rows..][..rows]).collect();
            let scanned = PackedMatrix::scan(torus, &[matrix], &own);
            sums.iter_mut().zip(scanned).for_each(|(sums, x)| sums.extend(x));
        }
        // The scan is linear, so an earlier cell adds its row's selector times what has changed.
        for Rewind { queries, cells, .. } in rewinds {
            for cells in cells.chunk_by(|a, b| (a.at.matrix, a.at.row) == (b.at.matrix, b.at.row)) {
                let Position { matrix, row, .. } = cells[0].at;
                let subtract = |(column, mut layer): (usize, Limb)| {
                    let stored = self.matrices[matrix].read(torus, row, column);
                    layer.iter_mut().zip(stored.iter()).for_each(|(x, stored)| *x -= stored);
                    (matrix * columns + column, [torus.forward(layer)])
                };
                let differences = cells.par_iter().flat_map_iter(|x| self.layers(x).map(subtract));
                let differences: Vec<_> = differences.collect();
                let asked = sums[queries.clone()].par_iter_mut().zip(&selectors[queries.clone()]);
                asked.for_each(|(sums, selectors)| {
                    let selector = Rows::new(&selectors.rows[matrix * rows + row..][..1]);
                    for (column, difference) in &differences {
                        sums[*column] = torus.dot(difference, &selector, Some(&sums[*column]));
                    }
                });
            }
        }
        sums
    }
}
