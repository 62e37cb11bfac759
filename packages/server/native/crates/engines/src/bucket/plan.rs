//! Chooses size classes, and for each the cheapest grid that holds it and decrypts reliably.

use std::collections::HashMap;
use std::iter::successors;
use std::ops::RangeInclusive;

use super::census::Census;
use super::entry::MAX_OVERHEAD;
use super::noise::decrypts_reliably;
use super::{GridShape, Scan};
use crate::presets::FORMAT;
use crate::rlwe::PARAMETERS;
use crate::{Cost, Error, Lengths, Result};

// Rough microseconds on one core. The choice depends only on their ratios.
const KEY_SWITCH: f64 = 60.0;
const FOLD: f64 = 45.0;
const REPLY_CIPHERTEXT: f64 = 30.0;
/// What it is worth that the client has less to compute, and that writes are quicker.
const BYTE_SCAN: f64 = 8000.0;
/// What a byte on the wire is worth in server time.
const WIRE_BYTE: f64 = 0.2;
/// The same for a byte of memory, once a grid is over half empty. Shallow buckets shorten the
/// reply, and would otherwise be bought with any amount of memory.
const SPARE_BYTE: f64 = 1.6e-3;
/// What even the smallest table may have, as room for writes.
const FREE_BYTES: f64 = 8e5;
const FREE_ROWS: f64 = 8.0;
/// Short entries that a long one may have to push out of its bucket, one move each.
const MAX_DISPLACED: f64 = 200.0;

/// A wider band evens out the rows more, but leaves fewer sizes of grid to choose from.
const BANDS: [usize; 3] = [1, 32, 128];

/// The value lengths at which one size class may end and the next begin.
const BOUNDARIES: [usize; 6] = [512, 2048, 8192, 32768, 131072, 524288];

pub(super) fn plan(lengths: &Lengths, shards: usize, attempt: u32) -> Result<Vec<GridShape>> {
    let limit = FORMAT.bucket.longest_value + FORMAT.bucket.value_headroom;
    let longest = Census::of(lengths, &(0..=usize::MAX)).longest_value;
    if longest > limit {
        return Err(Error::TooLarge(format!("a value of {longest} bytes; at most {limit} fit")));
    }
    let mut known = HashMap::new();
    let mut cheapest = |class: RangeInclusive<usize>| {
        *known.entry(class).or_insert_with_key(|class| {
            let census = Census::of(lengths, class);
            let grids = grids(&census, *class.end(), shards, attempt);
            grids.map(|grid| (price(&grid, &census, shards), grid)).min_by_key(|offer| offer.0)
        })
    };
    divisions(longest, limit)
        .into_iter()
        .filter_map(|classes| classes.into_iter().map(&mut cheapest).collect::<Option<Vec<_>>>())
        .min_by_key(|offers| offers.iter().map(|offer| offer.0).sum::<u64>())
        .map(|offers| offers.into_iter().map(|offer| offer.1).collect())
        .ok_or_else(|| Error::TooLarge("the rows exceed the largest grid".into()))
}

/// Every way to divide the value lengths up to `limit` into size classes.
fn divisions(longest: usize, limit: usize) -> Vec<Vec<RangeInclusive<usize>>> {
    let mut divisions = vec![vec![0..=limit]];
    for end in BOUNDARIES.into_iter().filter(|&end| end < longest) {
        for mut classes in divisions.clone() {
            let last = classes.remove(classes.len() - 1);
            classes.extend([*last.start()..=end, end + 1..=limit]);
            divisions.extend((classes.len() <= FORMAT.bucket.max_classes).then_some(classes));
        }
    }
    divisions
}

/// The grids that hold a size class and decrypt reliably.
fn grids(
    census: &Census,
    end: usize,
    shards: usize,
    attempt: u32,
) -> impl Iterator<Item = GridShape> {
    let format = &FORMAT.bucket;
    // The most rows in a stored matrix.
    let limit = move |scan| match scan {
        Scan::Spectra => format.max_rows / shards,
        Scan::Bytes => format.max_byte_rows,
    };
    let sized = move |mut shape: GridShape, longest_entries: usize| {
        let header = shape.bucket_bytes() - shape.capacity();
        let needed = header + longest_entries * (census.longest_value + MAX_OVERHEAD);
        shape.depth = needed.div_ceil(shape.bucket_bytes());
        shape.columns = census.columns(&shape, shards, attempt);
        shape.longest_value = end.min(shape.capacity() - MAX_OVERHEAD);
        let allowed = shape.columns <= format.max_columns
            && shape.matrix_rows() <= limit(shape.scan)
            && shape.depth <= format.max_depth
            && census.displaced(&shape, shards) <= MAX_DISPLACED;
        (allowed && decrypts_reliably(&shape, shards)).then_some(shape)
    };
    let kinds = BANDS.map(|band| (Scan::Bytes, band)).into_iter().chain([(Scan::Spectra, 1)]);
    let outlines = kinds.flat_map(move |(scan, band)| {
        let row_counts =
            successors(Some(1), |rows| Some(rows + 1 + rows / 256)).take_while(move |&rows| {
                rows * band <= limit(scan) && rows as f64 <= census.rows.max(FREE_ROWS)
            });
        let (longest_value, columns, depth, plain_bits, spread) = (end, 1, 1, 8, 1);
        row_counts.map(move |rows| GridShape {
            longest_value,
            rows,
            columns,
            depth,
            plain_bits,
            scan,
            band,
            spread,
        })
    });
    let shapes = outlines.flat_map(move |outline| {
        let widest = if outline.scan == Scan::Bytes { 8 } else { format.max_plain_bits };
        [1, 2, 3, 4, 8].into_iter().filter_map(move |longest_entries| {
            let mut widths = (format.min_plain_bits..=widest).rev();
            widths
                .find_map(|plain_bits| sized(GridShape { plain_bits, ..outline }, longest_entries))
        })
    });
    // Noise to spare buys a shorter query.
    shapes.map(move |shape| {
        let spreads =
            (1..=format.max_spread.ilog2()).map(|bits| GridShape { spread: 1 << bits, ..shape });
        spreads.take_while(|shape| decrypts_reliably(shape, shards)).last().unwrap_or(shape)
    })
}

fn microseconds(shape: &GridShape, shards: usize) -> f64 {
    // A shard walks some of the tree above other shards' leaves too.
    let shared_tree = if shards > 1 { shape.leaves(shards) / 4 } else { 0 };
    let clearing = shape.leaf_ciphertexts(shards) * shape.spread.ilog2() as usize;
    let demand = shape.demand();
    let key_switches =
        2 * shape.first_row_leaf(shards) + demand.key_switches + shared_tree + clearing;
    let per_layer =
        (shape.candidates() - 1 + shape.shard_bits(shards)) as f64 * FOLD + REPLY_CIPHERTEXT;
    key_switches as f64 * KEY_SWITCH + (2 * shape.depth) as f64 * per_layer + demand.microseconds
}

/// In nanoseconds.
fn price(shape: &GridShape, census: &Census, shards: usize) -> u64 {
    let reply_bits = 2 * shape.depth * shape.reply_bits().iter().sum::<u32>() as usize;
    let wire = (shape.query_bytes(shards) + reply_bits * PARAMETERS.degree / 8) as f64 * WIRE_BYTE;
    let filled = census.bytes / (shards * shape.buckets() * shape.capacity()) as f64;
    let spare = shape.demand().memory_bytes as f64 * (1.0 - 2.0 * filled) - FREE_BYTES;
    let memory = spare.max(0.0) * SPARE_BYTE;
    let scan = if shape.scan == Scan::Bytes { BYTE_SCAN } else { 0.0 };
    (1e3 * (microseconds(shape, shards) + wire + memory + scan)) as u64
}

pub(super) fn cost(grids: &[GridShape], shards: usize) -> Cost {
    let total = |each: &dyn Fn(&GridShape) -> f64| grids.iter().map(each).sum::<f64>();
    let memory_bytes = total(&|grid| grid.demand().memory_bytes as f64);
    Cost {
        memory_bytes,
        build_bytes: memory_bytes + total(&|grid| (grid.buckets() * grid.bucket_bytes()) as f64),
        lookup_milliseconds: total(&|grid| microseconds(grid, shards)) / 1000.0,
    }
}

#[cfg(test)]
mod tests;
