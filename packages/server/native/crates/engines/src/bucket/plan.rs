//! Chooses size classes, and for each the cheapest grid that holds it and decrypts reliably.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::census::Census;
use super::offers::grids;
use super::{GridShape, Scan, reply};
use crate::presets::FORMAT;
use crate::rlwe::clearing_switches;
use crate::{Cost, Error, Lengths, Result};

// Rough microseconds on one core. The choice depends only on their ratios.
const KEY_SWITCH: f64 = 60.0;
const FOLD: f64 = 45.0;
const REPLY_CIPHERTEXT: f64 = 30.0;
/// What it is worth that the client has less to compute, and that writes are quicker.
const BYTE_SCAN: f64 = 8000.0;
/// What a byte on the wire is worth in server time: what it takes at 20 Mbit/s.
const WIRE_BYTE: f64 = 0.4;
/// The same for a byte of memory, once a grid is over half empty. Shallow buckets shorten the
/// reply, and would otherwise be bought with any amount of memory.
const SPARE_BYTE: f64 = 1.6e-3;
/// What even the smallest table may have, as room for writes.
const FREE_BYTES: f64 = 8e5;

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
            let grids = grids(&census, *class.end(), shards, attempt).into_iter();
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

fn microseconds(shape: &GridShape, shards: usize) -> f64 {
    // A shard walks some of the tree above other shards' leaves too.
    let shared_tree = if shards > 1 { shape.leaves(shards) / 4 } else { 0 };
    let clearing = shape.leaf_ciphertexts(shards) * clearing_switches(shape.spread(shards));
    let demand = shape.demand();
    let lane_bits = shape.split.ilog2() as usize;
    let key_switches =
        2 * shape.first_row_leaf(shards) + demand.key_switches + shared_tree + clearing + lane_bits;
    let folds = shape.candidates() / shape.split - 1 + lane_bits + shape.shard_bits(shards);
    let per_layer = folds as f64 * FOLD + REPLY_CIPHERTEXT;
    key_switches as f64 * KEY_SWITCH + (2 * shape.depth) as f64 * per_layer + demand.microseconds
}

/// In nanoseconds.
fn price(shape: &GridShape, census: &Census, shards: usize) -> u64 {
    // Half of all keys are taken to be asked for alone.
    let most = shape.keys_per_reply();
    let reply = (reply::length(shape, 1) + reply::length(shape, most) / most) / 2;
    let wire = (shape.query_bytes(shards) + reply) as f64 * WIRE_BYTE;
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
