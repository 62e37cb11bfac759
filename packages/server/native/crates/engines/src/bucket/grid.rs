//! One shard's buckets, each `checksum, nonce, entries`. Their storage has the only copy in memory.

use blindkv_ring::torus::Torus;

use super::draft::Draft;
use super::shape::GridShape;
use super::storage::{Cell, Rewind, Selector, Storage};
use crate::presets::FORMAT;
use crate::product::Prepared;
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
    identity: Identity,
    storage: Box<dyn Storage>,
    used: Vec<u32>,
}

impl Grid {
    pub fn build(
        torus: &Torus,
        shape: GridShape,
        identity: Identity,
        draft: Draft,
    ) -> Result<Self> {
        let seed = [&identity.salt[..], &(identity.grid as u32).to_le_bytes()].concat();
        let mut storage = shape
            .storage(torus, &seed)
            .map_err(|error| Error::TooLarge(format!("no memory for the table: {error}")))?;
        let (used, mut contents) = draft.into_changes();
        let cell = |x| identity.cell(shape, x, contents.remove(&x).unwrap_or_default());
        storage.write(torus, (0..shape.buckets()).map(cell).collect(), Prepared::default());
        Ok(Self { shape, identity, storage, used })
    }

    pub fn draft(&self) -> Draft {
        Draft::new(self.shape, self.used.clone())
    }

    pub fn prepare(&self, torus: &Torus, draft: &Draft) -> Prepared {
        let cell = |(bucket, entries)| self.identity.cell(self.shape, bucket, entries);
        self.storage.prepare(torus, draft.changed().map(cell).collect())
    }

    pub fn commit(&mut self, torus: &Torus, draft: Draft, prepared: Prepared) {
        let (used, changes) = draft.into_changes();
        self.used = used;
        let cell = |(bucket, entries)| self.identity.cell(self.shape, bucket, entries);
        self.storage.write(torus, changes.into_iter().map(cell).collect(), prepared);
    }

    /// A bucket's entries.
    pub fn read(&self, torus: &Torus, bucket: usize) -> Vec<u8> {
        let header = self.shape.bucket_bytes() - self.shape.capacity();
        let end = header + self.used[bucket] as usize;
        self.storage.read(torus, self.shape.position(bucket), end)[header..end].to_vec()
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
            let overwritten = run[0].into_iter().flat_map(|x| x.overwritten(self.identity.grid));
            let cells = overwritten.map(|(bucket, kept)| {
                let bytes = move || self.identity.seal(self.shape, bucket, kept.get::<Vec<u8>>());
                Cell { at: self.shape.position(bucket), bytes: Box::new(bytes) }
            });
            Rewind { queries: end - run.len()..end, cells: cells.collect() }
        });
        self.storage.scan(torus, selectors, &rewinds.collect::<Vec<_>>())
    }
}

impl Identity {
    fn cell<'a>(
        &'a self,
        shape: GridShape,
        bucket: usize,
        entries: impl AsRef<[u8]> + Send + Sync + 'a,
    ) -> Cell<'a> {
        let bytes = Box::new(move || self.seal(shape, bucket, entries.as_ref()));
        Cell { at: shape.position(bucket), bytes }
    }

    /// All bytes of a bucket with these entries.
    fn seal(&self, shape: GridShape, bucket: usize, entries: &[u8]) -> Vec<u8> {
        let mut bytes = [&vec![0; FORMAT.checksum_bytes], &self.nonce[..], entries].concat();
        bytes.resize(shape.bucket_bytes(), 0);
        let (checksum, checked) = bytes.split_at_mut(FORMAT.checksum_bytes);
        let mut hasher = blake3::Hasher::new();
        // The contents go first: BLAKE3 is fastest on whole, aligned kibibytes.
        hasher.update(checked).update(&self.salt);
        for number in [self.shard, self.grid, bucket] {
            hasher.update(&(number as u32).to_le_bytes());
        }
        hasher.finalize_xof().fill(checksum);
        bytes
    }
}
