//! The scores engine, after Coeus: a sparse matrix of weights times an encrypted vector, with one
//! result for every column. It knows nothing of words or filters. Mirrors `engines/scores`.
//!
//! A stored row is a column. Its key is its page's number, 0xff, and its number in the page, in
//! decimal, so a shard holds whole pages. Its value is its entries, four bytes each.

mod table;

use std::sync::Arc;

use blindkv_ring::{Ciphertext, Kernel, Ring};
use serde::{Deserialize, Serialize};

use crate::presets::FORMAT;
use crate::product::{PAGE, Plaintexts, SCALAR_BYTES, STRIDE};
use crate::rlwe::{Arithmetic, sparse_bytes, write_rounded};
use crate::{Builder, Cost, Engine, Error, Keys, Layout, Lengths, Result, Seed, Shape};

// Rough milliseconds on one core.
const IMAGES: f64 = 4.0;
const PER_PAGE: f64 = 1.5;
const PER_BYTE: f64 = 3e-7;
/// A page's exact hint, its transforms and the mask, while the page is encoded.
const SCRATCH_BYTES: f64 = 8e7;

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Dimensions {
    pub rows: usize,
    pub pages: usize,
}

pub struct ScoresEngine(Arc<Arithmetic>);

impl ScoresEngine {
    pub fn new(kernel: Kernel) -> Self {
        Self(Arc::new(Arithmetic::new(kernel)))
    }
}

impl Engine for ScoresEngine {
    fn plan(&self, _: &Lengths, _: usize, _: u32) -> Result<Shape> {
        Err(Error::Internal("a matrix comes with its dimensions".into()))
    }

    fn cost(&self, layout: &Layout, lengths: &Lengths) -> Cost {
        let (pages, shards) = (layout.dimensions().pages as f64, layout.shards as f64);
        // Pages go to shards by a hash, so this is about the most that one gets.
        let own = (pages / shards + (pages / shards * (shards - 1.0) / shards).sqrt()).ceil();
        let all: f64 = lengths.iter().map(|&(length, rows)| length as f64 * rows as f64).sum();
        let (own, entries) = (own.min(pages), all * own.min(pages) / pages);
        let memory_bytes = own * Plaintexts::BYTES as f64 + entries;
        Cost {
            memory_bytes,
            build_bytes: memory_bytes + entries + SCRATCH_BYTES,
            lookup_milliseconds: IMAGES + own * PER_PAGE + entries * PER_BYTE,
        }
    }

    fn ring(&self) -> &Ring {
        &self.0.ring
    }

    fn load_keys(&self, upload: &[u8]) -> Result<Keys> {
        self.0.load_keys(upload)
    }

    fn begin_table(self: Arc<Self>, layout: Layout, shard: usize, _: &Seed) -> Box<dyn Builder> {
        Box::new(table::ScoresBuilder::new(self.0.clone(), layout, shard))
    }

    fn query_bytes(&self, layout: &Layout) -> usize {
        sparse_bytes(STRIDE) + layout.dimensions().rows * SCALAR_BYTES
    }

    /// A damaged scalar would spoil only the columns with an entry in its row, and pass unseen.
    fn checked_bytes(&self, layout: &Layout) -> usize {
        self.query_bytes(layout)
    }

    fn result_size(&self, layout: &Layout) -> (usize, usize) {
        (layout.dimensions().pages, 1)
    }

    fn write_reply(&self, _: &Layout, results: &[Vec<Ciphertext>], reply: &mut Vec<u8>) {
        for page in results.iter().flatten() {
            for (part, width) in page.iter().zip(FORMAT.scores.reply_bits) {
                write_rounded(part[0][..PAGE].iter(), width, reply);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::presets::FORMAT;
    use crate::product::{PAGE, Size};
    use crate::rlwe::{GAINS, uniform};

    #[test]
    fn every_result_of_the_largest_matrix_is_within_its_tolerance_but_once_in_2_to_the_40() {
        let format = &FORMAT.scores;
        let size = Size { matrices: 1, rows: 1, pages: 1, lanes: 1 };
        let steps = format.reply_bits.map(|bits| uniform(0.5f64.powi(bits as i32)));
        let variance = size.variance(format.heaviest_column as f64)
            + GAINS[0] * steps[0]
            + GAINS[1] * steps[1];
        // With 5% for a client whose keys are noisier than the average.
        let z = 0.5 / format.levels as f64 / (1.05 * variance.sqrt());
        let failures = (format.max_pages * PAGE) as f64 * (-z * z / 2.0).exp() / 10.0;
        assert!(z > 8.0 && failures < 0.5f64.powi(40), "{z} deviations");
    }
}
