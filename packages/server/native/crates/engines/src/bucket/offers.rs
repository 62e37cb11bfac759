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
/// Across each of two matrices.
const MAX_CELLS: usize = 128;

struct Class<'a> {
    census: &'a Census,
    /// Its longest value, if the buckets allow.
    end: usize,
    shards: usize,
    attempt: u32,
}

/// How a grid is stored, and the least that its buckets hold.
#[derive(Clone, Copy)]
struct Outline {
    scan: Scan,
    split: usize,
    longest_entries: usize,
}

pub(super) fn grids(census: &Census, end: usize, shards: usize, attempt: u32) -> Vec<GridShape> {
    let (class, mut grids) = (Class { census, end, shards, attempt }, Vec::new());
    let splits = (1..=FORMAT.bucket.max_split.ilog2()).map(|bits| (1, 1 << bits));
    for (longest_entries, split) in LONGEST_ENTRIES.map(|x| (x, 1)).into_iter().chain(splits) {
        for scan in [Scan::Spectra, Scan::Bytes] {
            let outline = Outline { scan, split, longest_entries };
            grids.extend(class.in_one_matrix(outline).chain(class.in_two_matrices(outline)));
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

    fn in_one_matrix(&self, outline: Outline) -> impl Iterator<Item = GridShape> {
        let most = self.most_rows(outline.scan).min(self.census.rows.max(FREE_ROWS) as usize);
        let row_counts = successors(Some(1), |rows| Some(rows + 1 + rows / 128));
        let grid = move |rows| self.widest(outline, |shape| Some(self.with_rows(shape, rows)));
        row_counts.take_while(move |&rows| rows <= most).filter_map(grid)
    }

    /// That pays by evening out the rows, so these have as few as can be.
    fn in_two_matrices(&self, outline: Outline) -> impl Iterator<Item = GridShape> {
        let banded = move |mut shape: GridShape, width: usize| {
            let most = FORMAT.bucket.max_columns / width * width;
            shape = self.with_rows(shape, 1);
            while shape.columns > most && shape.rows <= self.most_rows(shape.scan) {
                shape = self.with_rows(shape, (shape.rows * shape.columns).div_ceil(most));
            }
            let band = shape.columns.div_ceil(width);
            (band > 1).then_some(GridShape { band, columns: band * width, ..shape })
        };
        let widths = (1..=MAX_CELLS).map(move |cells| cells * outline.split);
        widths.filter_map(move |width| self.widest(outline, |shape| banded(shape, width)))
    }

    /// With as many bits in a coefficient as the noise allows. `arrange` sets rows and columns.
    fn widest(
        &self,
        Outline { scan, split, longest_entries }: Outline,
        arrange: impl Fn(GridShape) -> Option<GridShape>,
    ) -> Option<GridShape> {
        let widest = if scan == Scan::Bytes { 8 } else { FORMAT.bucket.max_plain_bits };
        (FORMAT.bucket.min_plain_bits..=widest).rev().find_map(|plain_bits| {
            let (longest_value, rows, columns, depth, band) = (self.end, 1, 1, 1, 1);
            let mut shape =
                GridShape { longest_value, rows, columns, depth, plain_bits, scan, band, split };
            let header = shape.bucket_bytes() - shape.capacity();
            let needed = header + longest_entries * (self.census.longest_value + MAX_OVERHEAD);
            shape.depth = needed.div_ceil(shape.bucket_bytes());
            shape.longest_value = self.end.min(shape.capacity() - MAX_OVERHEAD);
            let is_tried = if shape.depth > 1 { split == 1 } else { longest_entries == 1 };
            is_tried.then(|| arrange(shape))?.filter(|shape| self.allows(shape))
        })
    }

    fn with_rows(&self, shape: GridShape, rows: usize) -> GridShape {
        let columns = self.census.columns(&GridShape { rows, ..shape }, self.shards, self.attempt);
        GridShape { rows, columns: columns.next_multiple_of(shape.split), ..shape }
    }

    fn allows(&self, shape: &GridShape) -> bool {
        shape.columns <= FORMAT.bucket.max_columns
            && shape.matrix_rows() <= self.most_rows(shape.scan)
            && shape.depth <= FORMAT.bucket.max_depth
            && self.census.displaced(shape, self.shards) <= MAX_DISPLACED
            && decrypts_reliably(shape, self.shards)
    }
}
