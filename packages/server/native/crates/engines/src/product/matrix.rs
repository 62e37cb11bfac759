//! The bytes with their hint, multiplied as they are or as they were.

use std::ops::Range;
use std::sync::Arc;

use blindkv_ring::torus::{ByteMatrix, PANEL, PackedMatrix, Quad, Torus};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::mask::Mask;
use super::{PAGE, Patch, Plaintexts, Size, Vector};
use crate::rlwe::{Leaf, Pair};

/// What some vectors of a pass see and the others do not: patches for different pages, and the
/// plaintexts that those pages had, by number.
pub(crate) struct Earlier {
    pub vectors: Range<usize>,
    pub patches: Vec<Patch>,
    pub pages: Vec<(usize, Arc<Plaintexts>)>,
}

pub(crate) struct Matrix {
    pub(super) size: Size,
    pub(super) parts: Vec<(ByteMatrix, Mask)>,
    /// Each matrix's in turn.
    pub(super) pages: Vec<Page>,
}

pub(super) struct Page {
    pub plaintexts: Arc<Plaintexts>,
    /// From which a small write starts, since the plaintexts are too coarse for that. The first
    /// such write computes it.
    pub exact: Mutex<Option<Vec<i32>>>,
}

impl Page {
    pub fn new(plaintexts: Arc<Plaintexts>) -> Self {
        Self { plaintexts, exact: Mutex::default() }
    }
}

impl Matrix {
    /// All zeros. A comes from the seed.
    pub fn new(torus: &Torus, size: Size, seed: &[u8]) -> std::io::Result<Self> {
        let mut stream = Mask::stream(seed);
        let part = |_| {
            let bytes = ByteMatrix::new(size.rows, size.pages * PAGE / PANEL)?;
            Ok((bytes, Mask::new(torus, &mut stream, size.rows)))
        };
        let zero = Arc::new(Plaintexts::zero()?);
        Ok(Self {
            size,
            parts: (0..size.matrices).map(part).collect::<std::io::Result<_>>()?,
            pages: (0..size.all_pages()).map(|_| Page::new(zero.clone())).collect(),
        })
    }

    /// Some bytes of a row.
    pub fn read(&self, matrix: usize, row: usize, columns: Range<usize>) -> Vec<u8> {
        let panels = columns.start / PANEL..columns.end.div_ceil(PANEL);
        let runs = Vec::from_iter(panels.map(|x| row_of(self.parts[matrix].0.panel(x), row)));
        runs.as_flattened()[columns.start % PANEL..][..columns.len()].to_vec()
    }

    pub fn plaintexts(&self, page: usize) -> Arc<Plaintexts> {
        self.pages[page].plaintexts.clone()
    }

    /// For each vector, a ciphertext for each page of each matrix. They share a pass over memory.
    /// `earlier` covers all vectors, in order.
    pub fn multiply(
        &self,
        torus: &Torus,
        vectors: &[&Vector],
        earlier: &[Earlier],
    ) -> Vec<Vec<Leaf>> {
        let Size { rows, lanes, .. } = self.size;
        let mut totals = vec![Vec::new(); vectors.len()];
        for (number, (bytes, _)) in self.parts.iter().enumerate() {
            let own: Vec<_> = vectors.iter().map(|x| &x.scalars[number * rows..][..rows]).collect();
            totals.iter_mut().zip(bytes.multiply(torus, &own)).for_each(|(all, x)| all.extend(x));
        }
        let images: Vec<_> = vectors.iter().map(|vector| &vector.images[..]).collect();
        let latest: Vec<_> = self.pages.iter().map(|page| &page.plaintexts.0).collect();
        let mut sums = Vec::new();
        // Vectors that see the same pages still share a pass.
        for run in earlier.chunk_by(|a, b| a.pages.is_empty() && b.pages.is_empty()) {
            let mut pages = latest.clone();
            run[0].pages.iter().for_each(|(number, kept)| pages[*number] = &kept.0);
            let asked = run[0].vectors.start..run[run.len() - 1].vectors.end;
            sums.extend(PackedMatrix::scan(torus, &pages, &images[asked]));
        }
        for Earlier { vectors: asked, patches, .. } in earlier {
            for (patch, vector) in patches.iter().flat_map(|x| asked.clone().map(move |y| (x, y))) {
                let scalars = &vectors[vector].scalars[patch.matrix * rows..];
                self.add_changes(patch, scalars, &mut totals[vector][self.number(patch) * PAGE..]);
            }
        }
        let finish = |((vector, sums), totals): ((&&Vector, Vec<Pair>), Vec<i32>)| {
            vector.finish(torus, sums, &totals, lanes)
        };
        vectors.par_iter().zip(sums).zip(totals).map(finish).collect()
    }

    /// Adds what a patch would add to the sums down its columns.
    fn add_changes(&self, patch: &Patch, scalars: &[u32], sums: &mut [i32]) {
        let panels = sums[..PAGE].par_chunks_mut(PANEL);
        panels.enumerate().for_each(|(at, sums)| {
            for (row, change) in self.changes(patch, at) {
                let scalar = (scalars[row] << 8) as i32;
                for (sum, change) in sums.iter_mut().zip(change) {
                    *sum = sum.wrapping_add(scalar.wrapping_mul(change.into()));
                }
            }
        });
    }
}

pub(super) fn row_of(panel: &[Quad], row: usize) -> [u8; PANEL] {
    panel[row / 4].map(|word| (word >> (row % 4 * 8)) as u8)
}
