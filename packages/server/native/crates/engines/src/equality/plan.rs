//! Chooses the columns: more of them cost rotations and memory, and fewer cost partitions.

use super::record::{Columns, word_count};
use super::{BABY_STEPS, CYCLE, Evaluator, SLOTS, Simd};
use crate::presets::FORMAT;
use crate::{Cost, Error, Lengths, Result};

// Rough milliseconds on one core, with the `simd` back end.
const EXPANSION: f64 = 70.0;
const SELECTOR: f64 = 120.0;
const COLUMN: f64 = 0.06;
const ROTATION: f64 = 0.8;
/// What a full table pays against an empty one, so that a small table gets room for writes.
const CROWDING: f64 = 10.0;
/// What a byte of memory is worth. Wide columns save partitions, but pad every short row.
const MEMORY_BYTE: f64 = 1e-7;

pub(super) fn plan(lengths: &Lengths, shards: usize) -> Result<Columns> {
    let longest = lengths.iter().filter(|(_, rows)| *rows > 0).map(|&(length, _)| length).max();
    let words = word_count(longest.unwrap_or(0));
    let planes = words.div_ceil(CYCLE);
    if planes > FORMAT.equality.max_planes {
        return Err(Error::TooLarge(format!("a value of {words} words is too long for a reply")));
    }
    let commonest = lengths.iter().max_by_key(|(_, rows)| rows).map_or(0, |&(length, _)| length);
    let exact = [words, word_count(commonest)]
        .into_iter()
        .flat_map(|words| (1..=16).map(move |pieces| words.div_ceil(pieces * planes)));
    let spread = std::iter::successors(Some(1), |columns| Some(columns + 2 + columns / 8));
    let price = |shape: &Columns| {
        let fill = fill(shape, lengths, shards);
        let partitions = fill.ceil().max(1.0);
        let memory = partitions * partition_bytes(shape, Simd::WORD_BYTES) as f64;
        milliseconds(shape, partitions) + CROWDING * fill.min(1.0) + memory * MEMORY_BYTE
    };
    exact
        .chain(spread.take_while(|&columns| columns < words))
        .map(|columns| Columns { planes, columns: (columns | 1).min(CYCLE - 1) })
        .filter(|shape| fill(shape, lengths, shards) <= shape.max_partitions(shards) as f64)
        .min_by(|a, b| price(a).total_cmp(&price(b)))
        .ok_or_else(|| Error::TooLarge("too many rows for the equality engine".into()))
}

/// Partitions that the fullest shard fills.
fn fill(shape: &Columns, lengths: &Lengths, shards: usize) -> f64 {
    let (mut cells, mut squares) = (0.0, 0.0);
    for &(length, rows) in lengths {
        let each = shape.cells(length);
        // A row lies within one cycle, so long rows leave gaps.
        let each = CYCLE as f64 / (CYCLE / each).max(1) as f64;
        cells += rows as f64 * each / shards as f64;
        squares += rows as f64 * each * each / shards as f64;
    }
    (cells + if shards > 1 { 3.0 * squares.sqrt() } else { 0.0 }) / SLOTS as f64
}

fn milliseconds(shape: &Columns, partitions: f64) -> f64 {
    let baby_steps = shape.columns.min(BABY_STEPS) - 1;
    let giant_steps = shape.planes * ((shape.columns - 1) / BABY_STEPS);
    let columns = (shape.planes * shape.columns) as f64;
    let partition = SELECTOR + baby_steps as f64 * ROTATION + columns * COLUMN;
    EXPANSION + partitions * partition + giant_steps as f64 * ROTATION
}

/// For the plaintexts, and for the rows, which are kept so that a partition can be encoded again.
pub(super) fn partition_bytes(shape: &Columns, word_bytes: usize) -> usize {
    let per_column = super::RESULT_LEVEL * word_bytes + size_of::<u16>();
    SLOTS * (shape.planes * shape.columns * per_column + 6 * word_bytes + 128)
}

pub(super) fn cost<E: Evaluator>(shape: &Columns, lengths: &Lengths, shards: usize) -> Cost {
    let partitions = fill(shape, lengths, shards).ceil().max(1.0);
    let memory_bytes = partitions * partition_bytes(shape, E::WORD_BYTES) as f64;
    let lookup_milliseconds = E::SLOWDOWN * milliseconds(shape, partitions);
    Cost { memory_bytes, build_bytes: memory_bytes, lookup_milliseconds }
}
