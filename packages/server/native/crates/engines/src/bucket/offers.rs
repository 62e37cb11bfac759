//! The grids that hold one size class and decrypt reliably, for the planner to choose from.

use std::iter::successors;

use super::census::Census;
use super::entry::MAX_OVERHEAD;
use super::noise::decrypts_reliably;
use super::{GridShape, Scan};
use crate::presets::FORMAT;

/// What even the smallest table may have, as room for writes.
const FREE_ROWS: f64 = 8.0;
/// Short entries that a long one may have to push out of its bucket, one move each.
const MAX_DISPLACED: f64 = 200.0;
/// How many of the longest entries a bucket is tried with.
const LONGEST_ENTRIES: [usize; 5] = [1, 2, 3, 4, 8];
/// In each of two matrices of bytes.
const MAX_PAGES: usize = 128;

struct Class<'a> {
    census: &'a Census,
    /// Its longest value, if the buckets allow.
    end: usize,
    shards: usize,
    attempt: u32,
}

pub(super) fn grids(census: &Census, end: usize, shards: usize, attempt: u32) -> Vec<GridShape> {
    let (class, format) = (Class { census, end, shards, attempt }, &FORMAT.bucket);
    let mut grids = Vec::new();
    for scan in [Scan::Spectra, Scan::Bytes] {
        let widest = if scan == Scan::Bytes { 8 } else { format.max_plain_bits };
        let row_counts = successors(Some(1), |rows| Some(rows + 1 + rows / 128));
        let most = class.most_rows(scan).min(census.rows.max(FREE_ROWS) as usize);
        for rows in row_counts.take_while(|&rows| rows <= most) {
            let splits = (1..=format.max_split.ilog2()).map(|bits| (1, 1 << bits));
            for (entries, split) in LONGEST_ENTRIES.map(|x| (x, 1)).into_iter().chain(splits) {
                let (longest_value, columns, depth, band) = (end, 1, 1, 1);
                let mut shapes = (format.min_plain_bits..=widest).rev().filter_map(|plain_bits| {
                    let outline = GridShape {
                        longest_value,
                        rows,
                        columns,
                        depth,
                        plain_bits,
                        scan,
                        band,
                        split,
                    };
                    class.sized(outline, entries)
                });
                grids.extend(shapes.clone().find(|shape| class.allows(shape)));
                if scan == Scan::Bytes {
                    grids.extend(shapes.next().into_iter().flat_map(|x| class.in_bands(x)));
                }
            }
        }
    }
    grids
}

impl Class<'_> {
    /// In a stored matrix.
    fn most_rows(&self, scan: Scan) -> usize {
        match scan {
            Scan::Spectra => FORMAT.bucket.max_rows / self.shards,
            Scan::Bytes => FORMAT.bucket.max_byte_rows,
        }
    }

    /// With buckets for so many of the longest entries, and enough of them.
    fn sized(&self, mut shape: GridShape, entries: usize) -> Option<GridShape> {
        let header = shape.bucket_bytes() - shape.capacity();
        let needed = |entries| header + entries * (self.census.longest_value + MAX_OVERHEAD);
        shape.depth = needed(entries).div_ceil(shape.bucket_bytes());
        let is_repeat = entries > 1 && shape.depth == 1;
        if is_repeat || shape.split > 1 && shape.depth > 1 {
            return None;
        }
        let columns = self.census.columns(&shape, self.shards, self.attempt);
        shape.columns = columns.next_multiple_of(shape.split);
        shape.longest_value = self.end.min(shape.capacity() - MAX_OVERHEAD);
        Some(shape)
    }

    /// The same buckets in two matrices of each width. That pays by evening out the rows, so only
    /// with long ones.
    fn in_bands(&self, shape: GridShape) -> impl Iterator<Item = GridShape> {
        let is_long = shape.rows == 1 || 2 * shape.columns > FORMAT.bucket.max_columns;
        let widths = (1..=if is_long { MAX_PAGES } else { 0 }).map(move |x| x * shape.split);
        let banded = widths.take_while(move |&width| width < shape.columns).map(move |width| {
            let band = shape.columns.div_ceil(width);
            GridShape { band, columns: band * width, ..shape }
        });
        banded.filter(|shape| self.allows(shape))
    }

    fn allows(&self, shape: &GridShape) -> bool {
        shape.columns <= FORMAT.bucket.max_columns
            && shape.matrix_rows() <= self.most_rows(shape.scan)
            && shape.depth <= FORMAT.bucket.max_depth
            && self.census.displaced(shape, self.shards) <= MAX_DISPLACED
            && decrypts_reliably(shape, self.shards)
    }
}
