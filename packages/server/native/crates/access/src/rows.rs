//! Turns one chunk of rows into another.

use blindkv_rows::{Row, read_rows};
use rayon::prelude::*;

use crate::{Error, Result};

const ROWS_PER_TASK: usize = 128;

/// Rewrites runs of rows in parallel, and joins what each run wrote in the order of the rows.
pub fn rewrite(
    chunk: &[u8],
    write: impl Fn(&[Row], &mut Vec<u8>) -> Result<()> + Sync,
) -> Result<Vec<u8>> {
    let rows = read_rows(chunk).ok_or(Error::CutOffRow)?;
    let runs = rows.par_chunks(ROWS_PER_TASK).map(|run| {
        let mut written = Vec::with_capacity(run.len() * (chunk.len() / rows.len() + 64));
        write(run, &mut written).map(|()| written)
    });
    Ok(runs.collect::<Result<Vec<_>>>()?.concat())
}
