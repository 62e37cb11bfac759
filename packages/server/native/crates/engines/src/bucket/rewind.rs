//! Turns a scan of the grid as it is into a scan of an earlier version.
//!
//! The scan is linear. So for each bucket that has been written since, it is enough to add the
//! selector of its row times the difference between the old bucket and the new.

use blindkv_ring::torus::{Rows, Torus};
use rayon::prelude::*;

use super::fold::Pair;
use super::grid::Grid;
use crate::Version;

/// One query's scan, with the grid's matrices end to end.
pub(super) struct Scan<'a> {
    pub version: Option<&'a Version>,
    pub selectors: &'a [Pair],
    pub sums: Vec<Pair>,
}

pub(super) fn rewind(torus: &Torus, grid: &Grid, scans: &mut [Scan]) {
    let version_of = |scan: &Scan| scan.version.map(std::ptr::from_ref);
    for scans in scans.chunk_by_mut(|a, b| version_of(a) == version_of(b)) {
        let Some(version) = scans[0].version else { continue };
        let overwritten = version.overwritten(grid.identity.grid);
        let row_of = |bucket: usize| {
            let (matrix, row, _) = grid.shape.position(bucket);
            matrix * grid.shape.matrix_rows() + row
        };
        for buckets in overwritten.chunk_by(|a, b| row_of(a.0) == row_of(b.0)) {
            let differences = buckets.par_iter().flat_map_iter(|(bucket, kept)| {
                let (matrix, _, column) = grid.shape.position(*bucket);
                let columns = matrix * grid.shape.matrix_columns() + column..;
                columns.zip(grid.difference(torus, *bucket, kept.get::<Vec<u8>>()))
            });
            let differences: Vec<_> = differences.map(|(column, x)| (column, [x])).collect();
            let row = row_of(buckets[0].0);
            scans.par_iter_mut().for_each(|Scan { selectors, sums, .. }| {
                let selector = Rows::new(&selectors[row..=row]);
                for (column, difference) in &differences {
                    sums[*column] = torus.dot(difference, &selector, Some(&sums[*column]));
                }
            });
        }
    }
}
