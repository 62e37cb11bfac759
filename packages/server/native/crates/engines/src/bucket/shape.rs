//! Sizes and positions that follow from a grid. Mirrors `bucket/shape.ts`.

use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::KeyHash;
use crate::key_hash::piece;
use crate::presets::{FORMAT, PRESETS, Preset};

pub(super) static PARAMETERS: LazyLock<&Preset> = LazyLock::new(|| &PRESETS[super::PRESET]);

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GridShape {
    /// A value lives in the first grid whose longest value is long enough.
    pub longest_value: usize,
    /// Rows in each shard.
    pub rows: usize,
    /// Columns in each of the two halves.
    pub columns: usize,
    /// Polynomials in each bucket.
    pub depth: usize,
    pub plain_bits: u32,
}

/// Where a bucket's first polynomial is stored.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub matrix: usize,
    pub row: usize,
    pub column: usize,
}

/// All that storage sees of a bucket. Its bytes are made on demand, so few are in memory at once.
pub(super) struct Cell<'a> {
    pub at: Position,
    pub bytes: Box<dyn Fn() -> Vec<u8> + Send + Sync + 'a>,
}

/// Cells that some queries of a pass must see as they once were.
pub(super) struct Rewind<'a> {
    pub queries: Range<usize>,
    pub cells: Vec<Cell<'a>>,
}

impl GridShape {
    /// Folding costs the same again for each layer of depth. So a grid of one row, which suits a
    /// few deep buckets, has a selector for each bucket and nothing to fold.
    fn is_direct(&self) -> bool {
        self.rows == 1 && self.columns > 1
    }

    /// A direct grid is scanned as two matrices: its halves, stood on end.
    pub fn matrices(&self) -> usize {
        if self.is_direct() { 2 } else { 1 }
    }

    pub fn matrix_rows(&self) -> usize {
        if self.is_direct() { self.columns } else { self.rows }
    }

    pub fn matrix_columns(&self) -> usize {
        2 * self.candidates() * self.depth / self.matrices()
    }

    pub(super) fn position(&self, bucket: usize) -> Position {
        let across = self.matrix_columns() / self.depth;
        let (row, column) = (bucket / across, bucket % across * self.depth);
        Position { matrix: row / self.matrix_rows(), row: row % self.matrix_rows(), column }
    }

    /// Buckets that the scan leaves in each half.
    pub fn candidates(&self) -> usize {
        if self.is_direct() { 1 } else { self.columns }
    }

    pub fn column_bits(&self) -> usize {
        self.candidates().next_power_of_two().ilog2() as usize
    }

    /// A query's leaves hold both columns' bits, once for each gadget term, and then the rows.
    pub fn first_row_leaf(&self) -> usize {
        2 * self.column_bits() * FORMAT.bucket.gadget_bits.len()
    }

    pub fn leaves(&self, shards: usize) -> usize {
        self.first_row_leaf() + self.matrices() * self.matrix_rows() * shards
    }

    pub fn query_ciphertexts(&self, shards: usize) -> usize {
        self.leaves(shards).div_ceil(FORMAT.bucket.leaves_per_query)
    }

    /// Bits kept of each coefficient, for the two polynomials of a reply ciphertext.
    pub fn reply_bits(&self) -> [u32; 2] {
        FORMAT.bucket.reply_guard_bits.map(|guard| self.plain_bits + guard)
    }

    pub fn layer_bytes(&self) -> usize {
        PARAMETERS.degree * self.plain_bits as usize / 8
    }

    pub fn bucket_bytes(&self) -> usize {
        self.depth * self.layer_bytes()
    }

    /// Room for entries, after a bucket's checksum and nonce.
    pub fn capacity(&self) -> usize {
        self.bucket_bytes() - FORMAT.checksum_bytes - FORMAT.bucket.nonce_bytes
    }

    /// A shard's buckets are numbered along its rows.
    pub fn buckets(&self) -> usize {
        self.rows * 2 * self.columns
    }

    pub fn buckets_of(&self, hash: &KeyHash) -> [usize; 2] {
        let row = hash.row as usize % self.rows;
        let first = row * 2 * self.columns + hash.column as usize % self.columns;
        [first, self.other_bucket(first, &hash.tag)]
    }

    /// The tag alone leads from either of a key's buckets to the other, so an entry can move
    /// without its key.
    pub fn other_bucket(&self, bucket: usize, tag: &[u8]) -> usize {
        let (half, column) = (bucket / self.columns, bucket % self.columns);
        let sum = u32::from_le_bytes(piece(tag, 0)) as usize % self.columns;
        (half ^ 1) * self.columns + (sum + self.columns - column) % self.columns
    }
}

/// The falling powers of two by which a ciphertext is cut into digits.
pub(super) static GADGET: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let mut power = PARAMETERS.primes[0].next_power_of_two();
    let powers = FORMAT.bucket.gadget_bits.iter().map(|bits| {
        power >>= bits;
        power as f64
    });
    powers.collect()
});

/// Digits taken of c0 and of c1. What is rounded off c0 is not multiplied by the secret, so c0
/// needs one fewer.
pub(super) fn digit_counts() -> [usize; 2] {
    [GADGET.len() - 1, GADGET.len()]
}
