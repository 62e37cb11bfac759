use std::any::Any;
use std::sync::Arc;

use blindkv_ring::{Ciphertext, Ring};
use blindkv_rows::Row;

use crate::wire::SEED_BYTES;
use crate::{Cost, Error, History, Layout, Lengths, Result, Shape, Version};

/// A build's only source of chance. Builds of different rows must have different seeds.
pub type Seed = [u8; 32];

/// All that belongs to one preset.
pub trait Engine: Send + Sync {
    /// The cheapest shape for these rows. Each further `attempt` leaves more room.
    fn plan(&self, lengths: &Lengths, shards: usize, attempt: u32) -> Result<Shape>;
    fn cost(&self, layout: &Layout, lengths: &Lengths) -> Cost;
    fn ring(&self) -> &Ring;
    /// Checks and expands an untrusted upload.
    fn load_keys(&self, upload: &[u8]) -> Result<Keys>;
    fn begin_table(self: Arc<Self>, layout: Layout, shard: usize, seed: &Seed) -> Box<dyn Builder>;
    fn query_bytes(&self, layout: &Layout) -> usize;
    /// How much of a query its reply's checksum covers.
    fn checked_bytes(&self, _layout: &Layout) -> usize {
        SEED_BYTES
    }
    /// The number and level of the ciphertexts that a table gives for one query.
    fn result_size(&self, layout: &Layout) -> (usize, usize);
    /// The most queries that one reply answers.
    fn keys_per_reply(&self, _layout: &Layout) -> usize {
        1
    }
    /// Shrinks the sum of all shards' results, for each of a few queries, into a reply.
    fn write_reply(&self, layout: &Layout, results: &[Vec<Ciphertext>], reply: &mut Vec<u8>);
}

/// Gathers the rows of one shard. The table does not depend on the order in which they come.
pub trait Builder: Send {
    /// Keys must be distinct.
    fn add(&mut self, rows: &[Row]);
    /// Applies puts and deletes, in order, to the rows gathered so far.
    fn amend(&mut self, rows: &[Row]);
    /// `None` if the rows do not fit the layout.
    fn finish(self: Box<Self>, version: u64) -> Result<Option<Box<dyn Table>>>;
}

/// One shard of a table, ready for lookups.
pub trait Table: Send + Sync {
    /// Finds room for all of the rows, and changes nothing. `None` if they do not fit.
    fn draft(&self, rows: &[Row]) -> Option<Drafted>;
    /// Applies a draft that this table made since its last commit.
    fn commit(&self, drafted: Drafted, version: u64);
    /// Applies all of the rows or, if they do not fit, none.
    fn write(&self, rows: &[Row], version: u64) -> bool {
        self.draft(rows).map(|drafted| self.commit(drafted, version)).is_some()
    }
    /// The number of the version that the table is at, and one result for each query.
    fn answer(&self, queries: &[Query]) -> (u64, Vec<Result<Vec<Ciphertext>>>);
    fn history(&self) -> &History;
}

/// A write that is known to fit, in the form that its engine wants.
pub struct Drafted {
    commits_before: u64,
    changes: Box<dyn Any + Send>,
}

impl Drafted {
    pub(crate) fn new(changes: impl Any + Send, commits_before: u64) -> Self {
        Self { commits_before, changes: Box::new(changes) }
    }

    /// Counts the commit. A stale draft would undo the writes since, so it stops here.
    pub(crate) fn open<T: Any>(self, commits: &mut u64) -> T {
        assert_eq!(self.commits_before, *commits, "another write overtook this draft");
        *commits += 1;
        *self.changes.downcast().expect("the draft is this table's")
    }
}

/// One client's evaluation keys, in the form that their engine wants.
pub struct Keys {
    pub memory_bytes: usize,
    keys: Box<dyn Any + Send + Sync>,
}

impl Keys {
    pub(crate) fn new(keys: impl Any + Send + Sync, memory_bytes: usize) -> Self {
        Self { memory_bytes, keys: Box::new(keys) }
    }

    pub(crate) fn get<T: Any>(&self) -> Result<&T> {
        self.keys
            .downcast_ref()
            .ok_or_else(|| Error::BadQuery("the keys are for another preset".into()))
    }
}

pub struct Query<'a> {
    pub keys: &'a Keys,
    /// Untrusted. A lookup has many queries end to end; a table gets one, of the right length.
    pub bytes: &'a [u8],
    /// From this table's history. `None` asks the table as it is.
    pub version: Option<&'a Version>,
    /// Whether anyone still waits for the reply.
    pub is_wanted: &'a (dyn Fn() -> bool + Sync),
}

impl Query<'_> {
    pub(crate) fn check_wanted(&self) -> Result<()> {
        if (self.is_wanted)() { Ok(()) } else { Err(Error::Aborted) }
    }
}
