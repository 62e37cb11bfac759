//! One shard's buckets as the spectra of plaintext polynomials. This is their only copy in memory.
//!
//! A bucket is `checksum, nonce, entries`, cut into signed coefficients of `plain_bits` bits.

use blindkv_ring::torus::{Entry, PackedMatrix, Spectrum, Torus};
use blindkv_ring::{Limb, bits};
use rayon::prelude::*;

use super::GridShape;
use super::draft::Draft;
use super::shape::PARAMETERS;
use crate::presets::FORMAT;
use crate::{Error, Result, Salt};

/// Polynomials that are encoded before they are stored: few enough to stay in cache.
const WRITE_BATCH: usize = 64;
/// Rows whose buckets are stored together, because they are neighbours in memory.
const ROW_RUN: usize = 32;

/// What a checksum binds a bucket to, besides its number.
#[derive(Clone)]
pub(super) struct Identity {
    pub salt: Salt,
    pub shard: usize,
    pub grid: usize,
    pub nonce: Vec<u8>,
}

pub(super) struct Grid {
    pub shape: GridShape,
    pub matrices: Vec<PackedMatrix>,
    pub identity: Identity,
    used: Vec<u32>,
}

impl Grid {
    pub fn build(
        torus: &Torus,
        shape: GridShape,
        identity: Identity,
        draft: Draft,
    ) -> Result<Self> {
        let (rows, columns) = (shape.matrix_rows(), shape.matrix_columns());
        let matrix = |_| PackedMatrix::new(PARAMETERS.degree, rows, columns, shape.plain_bits);
        let matrices = (0..shape.matrices()).map(matrix).collect::<std::io::Result<_>>();
        let matrices = matrices
            .map_err(|error| Error::TooLarge(format!("no memory for the table: {error}")))?;
        let (used, mut contents) = draft.into_changes();
        let mut grid = Self { shape, matrices, identity, used };
        let all = (0..shape.buckets())
            .map(|bucket| (bucket, contents.remove(&bucket).unwrap_or_default()));
        grid.store(torus, all.collect());
        Ok(grid)
    }

    pub fn draft(&self) -> Draft {
        Draft::new(self.shape, self.used.clone())
    }

    pub fn commit(&mut self, torus: &Torus, draft: Draft) {
        let (used, changes) = draft.into_changes();
        self.used = used;
        self.store(torus, changes.into_iter().collect());
    }

    /// A bucket's entries.
    pub fn read(&self, torus: &Torus, bucket: usize) -> Vec<u8> {
        let header = self.shape.bucket_bytes() - self.shape.capacity();
        let end = header + self.used[bucket] as usize;
        let (matrix, row, column) = self.shape.position(bucket);
        let layer_bytes = self.shape.bucket_bytes() / self.shape.depth;
        let mut bytes = vec![0; end.next_multiple_of(layer_bytes)];
        for (layer, column) in bytes.chunks_exact_mut(layer_bytes).zip(column..) {
            let coefficients = self.matrices[matrix].read(torus, row, column);
            bits::pack_signed(&coefficients, self.shape.plain_bits, layer);
        }
        bytes[header..end].to_vec()
    }

    /// For each layer, what turns a bucket back into one with these `earlier` entries.
    pub fn difference(&self, torus: &Torus, bucket: usize, earlier: &[u8]) -> Vec<Spectrum> {
        let (matrix, row, column) = self.shape.position(bucket);
        let subtract = |(mut layer, column): (Limb, usize)| {
            let stored = self.matrices[matrix].read(torus, row, column);
            layer.iter_mut().zip(stored.iter()).for_each(|(x, stored)| *x -= stored);
            torus.forward(layer)
        };
        self.layers(bucket, earlier).zip(column..).map(subtract).collect()
    }

    fn store(&mut self, torus: &Torus, mut buckets: Vec<(usize, Vec<u8>)>) {
        buckets.sort_unstable_by_key(|&(bucket, _)| {
            let (matrix, row, column) = self.shape.position(bucket);
            (matrix, row / ROW_RUN, column, row)
        });
        let shape = self.shape;
        let matrix_of = |bucket: &(usize, Vec<u8>)| shape.position(bucket.0).0;
        let runs = buckets.chunk_by_mut(|a, b| matrix_of(a) == matrix_of(b));
        for batch in runs.flat_map(|run| run.chunks_mut(WRITE_BATCH.div_ceil(shape.depth))) {
            let encode =
                |(bucket, contents): &mut _| self.encode(torus, *bucket, std::mem::take(contents));
            let encoded = batch.par_iter_mut().flat_map_iter(encode).collect();
            self.matrices[matrix_of(&batch[0])].write(torus, encoded);
        }
    }

    fn encode(&self, torus: &Torus, bucket: usize, contents: Vec<u8>) -> Vec<Entry> {
        let (matrix, row, column) = self.shape.position(bucket);
        let transform = |(layer, column)| self.matrices[matrix].entry(torus, row, column, layer);
        self.layers(bucket, &contents).zip(column..).map(transform).collect()
    }

    /// The coefficients of a bucket with these entries, one polynomial at a time.
    fn layers(&self, bucket: usize, contents: &[u8]) -> impl Iterator<Item = Limb> {
        let Identity { salt, shard, grid, nonce } = &self.identity;
        let mut bytes = [&vec![0; FORMAT.checksum_bytes], &nonce[..], contents].concat();
        bytes.resize(self.shape.bucket_bytes(), 0);
        let (checksum, checked) = bytes.split_at_mut(FORMAT.checksum_bytes);
        let mut hasher = blake3::Hasher::new();
        // The contents go first: BLAKE3 is fastest on whole, aligned kibibytes.
        hasher.update(checked).update(salt);
        for number in [*shard, *grid, bucket] {
            hasher.update(&(number as u32).to_le_bytes());
        }
        hasher.finalize_xof().fill(checksum);

        let layer_bytes = bytes.len() / self.shape.depth;
        (0..self.shape.depth).map(move |layer| {
            let mut coefficients = Limb::zero(PARAMETERS.degree);
            let layer = &bytes[layer * layer_bytes..][..layer_bytes];
            bits::unpack_signed(layer, self.shape.plain_bits, &mut coefficients);
            coefficients
        })
    }
}
