//! One shard's buckets, each `checksum, nonce, entries`. Their storage has the only copy in memory.

use std::sync::Arc;

use blindkv_ring::torus::Torus;
use rayon::prelude::*;

use super::draft::Draft;
use super::shape::GridShape;
use super::storage::{Cell, Rewind, Selector, Storage, Write};
use crate::history::Kept;
use crate::presets::FORMAT;
use crate::product::Plaintexts;
use crate::rlwe::Pair;
use crate::{Error, Result, Salt, Version};

/// What a checksum binds a bucket to, besides its number.
pub(super) struct Identity {
    pub salt: Salt,
    pub shard: usize,
    pub grid: usize,
    pub nonce: Vec<u8>,
}

pub(super) struct Grid {
    pub shape: GridShape,
    identity: Arc<Identity>,
    storage: Box<dyn Storage>,
    used: Vec<u32>,
}

/// A draft, with as much of its work done as can be beside lookups.
pub(super) struct Prepared {
    /// The buckets that it replaces, and after their numbers, the storage's pages.
    pub pieces: Vec<usize>,
    used: Vec<u32>,
    write: Write,
}

/// A bucket's number and its entries.
type Contents = (usize, Vec<u8>);

const NO_MEMORY: &str = "no memory for the table";

impl Grid {
    pub fn build(
        torus: &Torus,
        shape: GridShape,
        identity: Identity,
        draft: Draft,
    ) -> Result<Self> {
        let seed = [&identity.salt[..], &(identity.grid as u32).to_le_bytes()].concat();
        let too_large = |error| Error::TooLarge(format!("{NO_MEMORY}: {error}"));
        let storage = shape.storage(torus, &seed).map_err(too_large)?;
        let (used, mut contents) = draft.into_changes();
        let mut grid = Self { shape, identity: Arc::new(identity), storage, used };
        let all = (0..shape.buckets()).map(|x| (x, contents.remove(&x).unwrap_or_default()));
        let cells = grid.cells(torus, all.collect());
        grid.storage.write(torus, Write { cells, ..Write::default() }).map_err(too_large)?;
        Ok(grid)
    }

    pub fn draft(&self) -> Draft {
        Draft::new(self.shape, self.used.clone())
    }

    pub fn prepare(&self, torus: &Torus, draft: Draft) -> Prepared {
        let (used, changes) = draft.into_changes();
        let mut pieces = Vec::from_iter(changes.keys().copied());
        let cells = self.cells(torus, changes.into_iter().collect());
        let write = self.storage.prepare(torus, cells).expect(NO_MEMORY);
        pieces.extend(write.changes.iter().map(|change| self.shape.buckets() + change.page));
        Prepared { pieces, used, write }
    }

    pub fn commit(&mut self, torus: &Torus, Prepared { used, write, .. }: Prepared) {
        self.used = used;
        self.storage.write(torus, write).expect(NO_MEMORY);
    }

    /// A bucket's entries.
    pub fn read(&self, torus: &Torus, bucket: usize) -> Vec<u8> {
        let shape = &self.shape;
        let start = (bucket % shape.split + 1) * shape.bucket_bytes() - shape.capacity();
        self.storage.read(torus, shape.position(bucket), start..start + self.used[bucket] as usize)
    }

    /// One of a write's pieces, for the versions before it.
    pub fn keep(&self, torus: &Torus, piece: usize) -> Kept {
        match piece.checked_sub(self.shape.buckets()).and_then(|page| self.storage.page(page)) {
            Some(page) => Kept::new(page, Plaintexts::BYTES),
            None => Kept::new(self.read(torus, piece), self.used[piece] as usize),
        }
    }

    /// Each query's row, from the version that it asks for. They share one pass over memory.
    pub fn scan(
        &self,
        torus: &Torus,
        selectors: &[&Selector],
        versions: &[Option<&Version>],
    ) -> Vec<Vec<Pair>> {
        let mut end = 0;
        let runs = versions.chunk_by(|a, b| a.map(std::ptr::from_ref) == b.map(std::ptr::from_ref));
        let rewinds = runs.map(|run| {
            end += run.len();
            let (mut buckets, mut pages) = (Vec::new(), Vec::new());
            for (piece, kept) in run[0].iter().flat_map(|x| x.overwritten(self.identity.grid)) {
                match piece.checked_sub(self.shape.buckets()) {
                    Some(page) => pages.push((page, kept.get::<Arc<Plaintexts>>().clone())),
                    None => buckets.push((piece, kept.get::<Vec<u8>>().clone())),
                }
            }
            Rewind { queries: end - run.len()..end, cells: self.cells(torus, buckets), pages }
        });
        self.storage.scan(torus, selectors, &rewinds.collect::<Vec<_>>())
    }

    /// The cells that hold these buckets, in order. Their other buckets stay as they are.
    fn cells(&self, torus: &Torus, mut buckets: Vec<Contents>) -> Vec<Cell> {
        let (shape, size) = (self.shape, self.shape.bucket_bytes());
        buckets.sort_unstable_by_key(|(bucket, _)| *bucket);
        let cell = |buckets: &mut [Contents]| {
            let (at, identity) = (shape.position(buckets[0].0), self.identity.clone());
            let is_partial = buckets.len() < shape.split;
            let stored = is_partial.then(|| self.storage.read(torus, at, 0..shape.split * size));
            let buckets = Vec::from_iter(buckets.iter_mut().map(std::mem::take));
            let bytes = move || {
                let mut bytes = stored.clone().unwrap_or_else(|| vec![0; shape.split * size]);
                for (bucket, entries) in &buckets {
                    identity.seal(
                        *bucket,
                        entries,
                        &mut bytes[bucket % shape.split * size..][..size],
                    );
                }
                bytes
            };
            Cell { at, bytes: Box::new(bytes) }
        };
        buckets.par_chunk_by_mut(|a, b| a.0 / shape.split == b.0 / shape.split).map(cell).collect()
    }
}

impl Identity {
    /// Writes all bytes of a bucket with these entries.
    fn seal(&self, bucket: usize, entries: &[u8], bytes: &mut [u8]) {
        let (checksum, checked) = bytes.split_at_mut(FORMAT.checksum_bytes);
        let (nonce, room) = checked.split_at_mut(self.nonce.len());
        nonce.copy_from_slice(&self.nonce);
        room[..entries.len()].copy_from_slice(entries);
        room[entries.len()..].fill(0);
        let mut hasher = blake3::Hasher::new();
        // The contents go first: BLAKE3 is fastest on whole, aligned kibibytes.
        hasher.update(checked).update(&self.salt);
        for number in [self.shard, self.grid, bucket] {
            hasher.update(&(number as u32).to_le_bytes());
        }
        hasher.finalize_xof().fill(checksum);
    }
}
