//! A matrix that is mostly zeros, and never changes. Its product costs little more than its hint's.

use blindkv_ring::torus::{PackedMatrix, Torus};
use rayon::prelude::*;

use super::mask::Mask;
use super::{PAGE, Plaintexts, SECRET, Vector};
use crate::rlwe::Leaf;

/// A row's number times 256, plus its weight, which has no sign.
pub(crate) type Entry = u32;

pub(crate) fn row_and_weight(entry: Entry) -> (usize, u32) {
    (entry as usize >> 8, entry & 0xff)
}

pub(crate) struct SparsePage {
    entries: Vec<Entry>,
    /// Of each column in `entries`, and then the end of the last.
    starts: Vec<usize>,
    plaintexts: Plaintexts,
}

impl SparsePage {
    /// Each page has `PAGE` columns. A comes from the seed.
    pub fn build(
        torus: &Torus,
        seed: &[u8],
        rows: usize,
        pages: impl Iterator<Item = Vec<Vec<Entry>>>,
    ) -> std::io::Result<Vec<Self>> {
        let mask = Mask::new(torus, &mut Mask::stream(seed), rows);
        let mut hint = vec![[0; SECRET]; PAGE];
        let page = |columns: Vec<Vec<Entry>>| {
            hint.par_iter_mut().zip(&columns).for_each(|(hint, entries)| {
                *hint = mask.combine(torus, entries.iter().map(|&entry| row_and_weight(entry)));
            });
            let mut starts = vec![0];
            columns.iter().for_each(|column| starts.push(starts[starts.len() - 1] + column.len()));
            let plaintexts = Plaintexts::new(torus, &hint, 1)?;
            Ok(Self { entries: columns.concat(), starts, plaintexts })
        };
        pages.map(page).collect()
    }

    /// For each vector, a ciphertext for each of these pages. They share a pass over memory.
    pub fn multiply(torus: &Torus, pages: &[Self], vectors: &[&Vector]) -> Vec<Vec<Leaf>> {
        let plaintexts: Vec<_> = pages.iter().map(|page| &page.plaintexts.0).collect();
        let images: Vec<_> = vectors.iter().map(|vector| &vector.images[..]).collect();
        let sums = PackedMatrix::scan(torus, &plaintexts, &images);
        let finish = |(vector, sums): (&&Vector, _)| {
            let totals = pages.par_iter().flat_map_iter(|page| page.totals(&vector.scalars));
            vector.finish(torus, sums, &totals.collect::<Vec<_>>(), 1)
        };
        vectors.par_iter().zip(sums).map(finish).collect()
    }

    /// The sum down each column, times 2^8.
    fn totals(&self, scalars: &[u32]) -> impl Iterator<Item = i32> {
        self.starts.array_windows().map(|&[start, end]| {
            let terms = self.entries[start..end].iter().map(|&entry| row_and_weight(entry));
            let terms = terms.map(|(row, weight)| scalars[row].wrapping_mul(weight));
            (terms.fold(0, u32::wrapping_add) << 8) as i32
        })
    }
}
