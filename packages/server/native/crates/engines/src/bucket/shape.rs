//! Sizes and positions that follow from a grid. Mirrors `bucket/shape.ts`.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::storage::Position;
use crate::KeyHash;
use crate::key_hash::piece;
use crate::presets::FORMAT;
use crate::product::{SCALAR_BYTES, STRIDE};
use crate::rlwe::{PARAMETERS, sparse_bytes};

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
    #[serde(default)]
    pub scan: Scan,
    /// Each half of a row may be cut into so many stored rows. A key's buckets are then in
    /// different ones, which costs a second selector and fills the grid better.
    #[serde(default = "one")]
    pub band: usize,
    /// Buckets that are interleaved in one polynomial. Small buckets make short replies.
    #[serde(default = "one")]
    pub split: usize,
}

fn one() -> usize {
    1
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scan {
    #[default]
    Spectra,
    Bytes,
}

impl GridShape {
    /// Halves that are cut up are scanned as two matrices.
    pub fn matrices(&self) -> usize {
        if self.band > 1 { 2 } else { 1 }
    }

    pub fn matrix_rows(&self) -> usize {
        self.rows * self.band
    }

    pub fn matrix_columns(&self) -> usize {
        2 * self.candidates() / self.split * self.depth / self.matrices()
    }

    /// Of the cell that holds a bucket.
    pub(super) fn position(&self, bucket: usize) -> Position {
        let (column, half, width) =
            (bucket % self.columns, bucket / self.columns % 2, self.candidates());
        let (matrix, start) = if self.matrices() == 2 { (half, 0) } else { (0, half * width) };
        let row = bucket / (2 * self.columns) * self.band + column / width;
        Position { matrix, row, column: (start + column % width) / self.split * self.depth }
    }

    /// Buckets that the scan leaves in each half.
    pub fn candidates(&self) -> usize {
        self.columns / self.band
    }

    pub fn column_bits(&self) -> usize {
        self.candidates().next_power_of_two().ilog2() as usize
    }

    /// In a byte scan all shards use the same vector, and these bits then keep one shard's result.
    pub fn shard_bits(&self, shards: usize) -> usize {
        if self.scan == Scan::Bytes { shards.next_power_of_two().ilog2() as usize } else { 0 }
    }

    /// A query's leaves hold both columns' bits and the shard's, once for each gadget term, and
    /// then the rows of spectra.
    pub fn first_row_leaf(&self, shards: usize) -> usize {
        (2 * self.column_bits() + self.shard_bits(shards)) * FORMAT.bucket.gadget_bits.len()
    }

    pub fn leaves(&self, shards: usize) -> usize {
        let rows =
            if self.scan == Scan::Spectra { self.matrices() * self.matrix_rows() } else { 0 };
        self.first_row_leaf(shards) + rows * shards
    }

    pub fn leaf_ciphertexts(&self, shards: usize) -> usize {
        self.leaves(shards).div_ceil(FORMAT.bucket.leaves_per_query)
    }

    /// A ciphertext's leaves are so many coefficients apart, and the others are not sent.
    pub fn spread(&self, shards: usize) -> usize {
        let leaves = self.leaves(shards).clamp(2, FORMAT.bucket.leaves_per_query);
        PARAMETERS.degree / leaves.next_power_of_two()
    }

    pub fn scalar_bytes(&self) -> usize {
        self.matrices() * self.matrix_rows() * SCALAR_BYTES
    }

    pub fn query_bytes(&self, shards: usize) -> usize {
        let vector =
            if self.scan == Scan::Bytes { sparse_bytes(STRIDE) + self.scalar_bytes() } else { 0 };
        self.leaf_ciphertexts(shards) * sparse_bytes(self.spread(shards)) + vector
    }

    /// In the result for one key. Two split buckets share one.
    pub fn result_ciphertexts(&self) -> usize {
        if self.split > 1 { 1 } else { 2 * self.depth }
    }

    /// Keys whose results fit between each other's, in the same ciphertexts.
    pub fn keys_per_reply(&self) -> usize {
        self.split.div_ceil(2)
    }

    /// Bits kept of each coefficient, for the two polynomials of a reply ciphertext.
    pub fn reply_bits(&self) -> [u32; 2] {
        FORMAT.bucket.reply_guard_bits.map(|guard| self.plain_bits + guard)
    }

    pub fn layer_bytes(&self) -> usize {
        PARAMETERS.degree * self.plain_bits as usize / 8
    }

    pub fn bucket_bytes(&self) -> usize {
        self.depth * self.layer_bytes() / self.split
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
