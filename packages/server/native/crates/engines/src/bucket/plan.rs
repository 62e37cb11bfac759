//! Chooses size classes, and for each the cheapest grid that holds it and decrypts reliably.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::GridShape;
use super::census::Census;
use super::entry::MAX_OVERHEAD;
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

/// One or more grids, and their price.
struct Offer {
    price: f64,
    grids: Vec<GridShape>,
}

impl Offer {
    fn memory_bytes(&self) -> usize {
        self.grids.iter().map(GridShape::memory_bytes).sum()
    }

    /// Shallow buckets are cheap to send and fill badly. So that memory grows in step with the
    /// rows, the choice keeps within eleven times that for a `tenth` of them, or as near as it can.
    fn best(offers: impl Iterator<Item = Self>, tenth: Option<&Self>) -> Option<Self> {
        let allowance = tenth.map_or(usize::MAX, |tenth| 11 * tenth.memory_bytes());
        let excess = |offer: &Self| offer.memory_bytes().saturating_sub(allowance);
        offers.min_by(|a, b| excess(a).cmp(&excess(b)).then(a.price.total_cmp(&b.price)))
    }
}

pub(crate) fn plan(lengths: &Lengths, shards: usize, attempt: u32) -> Result<Vec<GridShape>> {
    let limit = FORMAT.bucket.longest_value + FORMAT.bucket.value_headroom;
    let Census { rows, longest_value: longest, .. } = Census::of(lengths, &(0..=usize::MAX), 1.0);
    if longest > limit {
        return Err(Error::TooLarge(format!("a value of {longest} bytes; at most {limit} fit")));
    }
    let divisions = divisions(longest, limit);
    // Each round plans for ten times the rows of the one before.
    let (mut best, mut tenths) = (None, HashMap::<_, Option<Offer>>::new());
    for power in (0..=(rows as u64).max(1).ilog10()).rev() {
        let mut offers = HashMap::new();
        for class in divisions.iter().flatten() {
            offers.entry(class).or_insert_with(|| {
                let census = Census::of(lengths, class, 1.0 / 10f64.powi(power as i32));
                let tenth = tenths.get(class).and_then(Option::as_ref);
                Offer::best(grids(&census, *class.end(), shards, attempt), tenth)
            });
        }
        let whole = divisions.iter().filter_map(|classes| {
            let parts: Vec<&Offer> =
                classes.iter().map(|class| offers[class].as_ref()).collect::<Option<_>>()?;
            let grids = parts.iter().flat_map(|part| &part.grids).copied().collect();
            Some(Offer { price: parts.iter().map(|part| part.price).sum(), grids })
        });
        (best, tenths) = (Offer::best(whole, best.as_ref()), offers);
    }
    let grids = best.map(|offer| offer.grids);
    grids.ok_or_else(|| Error::TooLarge("the rows exceed the largest grid".into()))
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
fn grids(census: &Census, end: usize, shards: usize, attempt: u32) -> impl Iterator<Item = Offer> {
    let format = &FORMAT.bucket;
    let row_counts = std::iter::successors(Some(1), |rows| Some(rows + 1 + rows / 256)).take_while(
        move |&rows| rows * shards <= format.max_rows && rows as f64 <= census.rows.max(FREE_ROWS),
    );
    let grid = move |rows: usize, longest_entries: usize, plain_bits: u32| {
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
    let candidates = row_counts.flat_map(move |rows| {
        [1, 2, 3, 4, 8].into_iter().filter_map(move |longest_entries| {
            let mut widths = (format.min_plain_bits..=format.max_plain_bits).rev();
            widths.find_map(|plain_bits| grid(rows, longest_entries, plain_bits))
        })
    });
    candidates.map(move |grid| Offer { price: price(&grid, census, shards), grids: vec![grid] })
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
