//! Chooses size classes, and for each the cheapest grid that holds it and decrypts reliably.

use super::GridShape;
use super::entry::{MAX_OVERHEAD, built_length};
use super::noise::decrypts_reliably;
use super::shape::PARAMETERS;
use crate::presets::FORMAT;
use crate::{Cost, Error, Lengths, Result};

// Rough microseconds on one core. The choice depends only on their ratios.
const KEY_SWITCH: f64 = 60.0;
const FOLD: f64 = 45.0;
const SCAN: f64 = 1.2;
const REPLY_CIPHERTEXT: f64 = 30.0;
/// What a byte on the wire is worth in server time.
const WIRE_BYTE: f64 = 0.2;
/// The same for a stored polynomial, once a grid is over half empty. Shallow buckets shorten the
/// reply, and would otherwise be bought with any amount of memory.
const WASTED_POLYNOMIAL: f64 = 40.0;
/// What even the smallest table may have, as room for writes.
const FREE_POLYNOMIALS: f64 = 32.0;
const FREE_ROWS: f64 = 8.0;
/// Short entries that a long one may have to push out of its bucket, one move each.
const MAX_DISPLACED: f64 = 200.0;

/// The value lengths at which one size class may end and the next begin.
const BOUNDARIES: [usize; 6] = [512, 2048, 8192, 32768, 131072, 524288];
/// Room for writes: a share of the table, and a fixed amount that matters to small ones.
const ROOM_FACTOR: f64 = 1.025;
const ROOM_BYTES: f64 = 65536.0;
const ATTEMPT_FACTOR: f64 = 1.15;

/// The entries of one size class.
#[derive(Default)]
struct Census {
    rows: f64,
    bytes: f64,
    squares: f64,
    longest_value: usize,
}

impl Census {
    fn of(lengths: &Lengths, range: std::ops::RangeInclusive<usize>) -> Self {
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
    fn displaced(&self, shape: &GridShape, shards: usize) -> f64 {
        self.rows * self.longest_value as f64 / (shards * shape.buckets() * shape.capacity()) as f64
    }

    /// Columns a half, so that the fullest of `rows` rows can be placed.
    fn columns(&self, rows: usize, capacity: usize, attempt: u32) -> usize {
        let (rows, typical) = (rows as f64, self.typical_entry());
        let fullest = (self.bytes / rows + 3.0 * (self.squares / rows).sqrt()).min(self.bytes);
        let wanted = (fullest * ROOM_FACTOR + ROOM_BYTES.min(self.bytes) / rows)
            * ATTEMPT_FACTOR.powi(attempt as i32);
        let entries = (capacity as f64 / typical).floor();
        // Two choices reach 50% with one entry a bucket, 89% with two, and nearly 100% soon after.
        let fill = 1.0 - 0.58 / (entries * entries);
        let is_mixed = typical * self.rows > 1.01 * self.bytes;
        let usable =
            (entries * typical).min(capacity as f64 - if is_mixed { typical / 2.0 } else { 0.0 });
        if self.rows <= 2.0 * entries && attempt == 0 {
            return 1;
        }
        (wanted / (2.0 * usable * fill)).ceil().max(1.0) as usize
    }
}

pub(crate) fn plan(lengths: &Lengths, shards: usize, attempt: u32) -> Result<Vec<GridShape>> {
    let limit = FORMAT.bucket.longest_value + FORMAT.bucket.value_headroom;
    let longest = Census::of(lengths, 0..=usize::MAX).longest_value;
    if longest > limit {
        return Err(Error::TooLarge(format!("a value of {longest} bytes; at most {limit} fit")));
    }
    let ends: Vec<usize> =
        BOUNDARIES.into_iter().filter(|&end| end < longest).chain([limit]).collect();

    // plans[i] is the best for all values up to ends[i]: some earlier plan, and one more grid.
    let mut plans: Vec<Option<(f64, Vec<GridShape>)>> = Vec::new();
    for &end in &ends {
        let earlier =
            ends.iter().zip(&plans).filter_map(|(end, plan)| Some((end + 1, plan.clone()?)));
        let starts = [(0, (0.0, Vec::new()))].into_iter().chain(earlier);
        let extended = starts.filter_map(|(start, (total, mut grids))| {
            let (price, grid) = best_grid(&Census::of(lengths, start..=end), end, shards, attempt)?;
            grids.push(grid);
            // Only the last grid may use up the last class.
            (grids.len() + usize::from(end < limit) <= FORMAT.bucket.max_classes)
                .then_some((total + price, grids))
        });
        plans.push(extended.min_by(|a, b| a.0.total_cmp(&b.0)));
    }
    let best = plans.pop().flatten().map(|(_, grids)| grids);
    best.ok_or_else(|| Error::TooLarge("the rows exceed the largest grid".into()))
}

/// The lowest price, and the grid that has it.
fn best_grid(census: &Census, end: usize, shards: usize, attempt: u32) -> Option<(f64, GridShape)> {
    let format = &FORMAT.bucket;
    let row_counts =
        std::iter::successors(Some(1), |rows| Some(rows + 1 + rows / 256)).take_while(|&rows| {
            rows * shards <= format.max_rows && rows as f64 <= census.rows.max(FREE_ROWS)
        });
    let grid = |rows: usize, longest_entries: usize, plain_bits: u32| {
        let mut shape = GridShape { longest_value: end, rows, columns: 1, depth: 1, plain_bits };
        let header = shape.bucket_bytes() - shape.capacity();
        let needed = header + longest_entries * (census.longest_value + MAX_OVERHEAD);
        shape.depth = needed.div_ceil(shape.bucket_bytes());
        shape.columns = census.columns(rows * shards, shape.capacity(), attempt);
        shape.longest_value = end.min(shape.capacity() - MAX_OVERHEAD);
        let allowed = shape.columns <= format.max_columns
            && shape.matrix_rows() * shards <= format.max_rows
            && shape.depth <= format.max_depth
            && census.displaced(&shape, shards) <= MAX_DISPLACED;
        (allowed && decrypts_reliably(&shape, shards)).then_some(shape)
    };
    let candidates = row_counts.flat_map(|rows| {
        [1, 2, 3, 4, 8].into_iter().filter_map(move |longest_entries| {
            let mut widths = (format.min_plain_bits..=format.max_plain_bits).rev();
            widths.find_map(|plain_bits| grid(rows, longest_entries, plain_bits))
        })
    });
    candidates.map(|grid| (price(&grid, census, shards), grid)).min_by(|a, b| a.0.total_cmp(&b.0))
}

fn microseconds(shape: &GridShape, shards: usize) -> f64 {
    // A shard walks some of the tree above other shards' leaves too.
    let shared_tree = if shards > 1 { shape.leaves(shards) / 4 } else { 0 };
    let key_switches =
        2 * shape.first_row_leaf() + shape.matrices() * shape.matrix_rows() + shared_tree;
    let per_layer = (shape.candidates() - 1) as f64 * FOLD
        + (shape.rows * shape.columns) as f64 * SCAN
        + REPLY_CIPHERTEXT;
    key_switches as f64 * KEY_SWITCH + (2 * shape.depth) as f64 * per_layer
}

fn price(shape: &GridShape, census: &Census, shards: usize) -> f64 {
    let query_bits = shape.query_ciphertexts(shards) * (PARAMETERS.primes[0].ilog2() as usize + 1);
    let reply_bits = 2 * shape.depth * shape.reply_bits().iter().sum::<u32>() as usize;
    let wire_bytes = (query_bits + reply_bits) * PARAMETERS.degree / 8;
    let filled = census.bytes / (shards * shape.capacity()) as f64;
    let wasted = (shape.buckets() as f64 - 2.0 * filled) * shape.depth as f64 - FREE_POLYNOMIALS;
    microseconds(shape, shards)
        + wire_bytes as f64 * WIRE_BYTE
        + wasted.max(0.0) * WASTED_POLYNOMIAL
}

pub(crate) fn cost(grids: &[GridShape], shards: usize) -> Cost {
    let total = |each: &dyn Fn(&GridShape) -> f64| grids.iter().map(each).sum::<f64>();
    let memory_bytes = total(&|grid| grid.memory_bytes() as f64);
    Cost {
        memory_bytes,
        build_bytes: memory_bytes + total(&|grid| (grid.buckets() * grid.bucket_bytes()) as f64),
        lookup_milliseconds: total(&|grid| microseconds(grid, shards)) / 1000.0,
    }
}
