//! How many buckets the rows of one size class need.

use std::ops::RangeInclusive;

use super::entry::built_length;
use super::{GridShape, Scan};
use crate::Lengths;

/// Room for writes: a share of the table, and for small ones a fixed amount or one more entry.
const ROOM_FACTOR: f64 = 1.025;
const ROOM_BYTES: f64 = 65536.0;
const ATTEMPT_FACTOR: f64 = 1.15;

/// The entries of one size class.
#[derive(Default)]
pub(super) struct Census {
    pub rows: f64,
    pub bytes: f64,
    squares: f64,
    pub longest_value: usize,
}

impl Census {
    pub fn of(lengths: &Lengths, range: &RangeInclusive<usize>) -> Self {
        let mut census = Self::default();
        for &(length, rows) in lengths.iter().filter(|(l, rows)| range.contains(l) && *rows > 0) {
            let (entry, rows) = (built_length(length) as f64, rows as f64);
            census.rows += rows;
            census.bytes += rows * entry;
            census.squares += rows * entry * entry;
            census.longest_value = census.longest_value.max(length);
        }
        census
    }

    /// The length of the entry that a random byte belongs to.
    fn typical_entry(&self) -> f64 {
        if self.rows == 0.0 { built_length(0) as f64 } else { self.squares / self.bytes }
    }

    /// How many entries take up the room that the longest one needs in a bucket.
    pub fn displaced(&self, shape: &GridShape, shards: usize) -> f64 {
        self.rows * self.longest_value as f64 / (shards * shape.buckets() * shape.capacity()) as f64
    }

    /// Columns a half, so that the fullest row of all shards can be placed.
    pub fn columns(&self, shape: &GridShape, shards: usize, attempt: u32) -> usize {
        let (rows, typical) = ((shape.rows * shards) as f64, self.typical_entry());
        let (capacity, deviation) = (shape.capacity(), (self.squares / rows).sqrt());
        let excess = match shape.scan {
            Scan::Spectra => 3.0 * deviation,
            // Thousands of short rows: some lie far out in a tail that is heavier than a Gaussian's.
            Scan::Bytes => {
                let exponent = (20.0 * rows).ln();
                (2.0 * exponent).sqrt() * deviation + exponent / 3.0 * typical
            }
        };
        let fullest = (self.bytes / rows + excess).min(self.bytes);
        let room = ROOM_BYTES.max(typical).min(self.bytes);
        let wanted = (fullest * ROOM_FACTOR + room / rows) * ATTEMPT_FACTOR.powi(attempt as i32);
        let entries = (capacity as f64 / typical).floor();
        // Two choices reach 50% with one entry a bucket, 89% with two, and nearly 100% soon after.
        let fill = 1.0 - 0.58 / (entries * entries);
        let is_mixed = typical * self.rows > 1.01 * self.bytes;
        let usable =
            (entries * typical).min(capacity as f64 - if is_mixed { typical / 2.0 } else { 0.0 });
        (wanted / (2.0 * usable * fill)).ceil().max(1.0) as usize
    }
}
