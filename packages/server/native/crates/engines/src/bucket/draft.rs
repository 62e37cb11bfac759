//! Changes to a grid's buckets, made aside so that they can be dropped if a row finds no room.
//!
//! This is cuckoo hashing with entries of any length: a bucket that overflows sends entries to
//! their other buckets. A build is a draft over an empty grid.

use rustc_hash::FxHashMap as HashMap;

use super::GridShape;
use super::entry::{span_of, spans};
use crate::KeyHash;

/// Moves for one new entry, after which the row counts as full.
const MAX_MOVES: usize = 2000;

struct Bucket {
    contents: Vec<u8>,
    changed: bool,
}

/// Gives the entries that a bucket held before the draft.
pub(super) type Source<'a> = &'a dyn Fn(usize) -> Vec<u8>;

pub(super) struct Draft {
    shape: GridShape,
    capacity: usize,
    /// Bytes in use in every bucket, so that choosing one does not have to read it.
    used: Vec<u32>,
    opened: HashMap<usize, Bucket>,
    random: fastrand::Rng,
}

impl Draft {
    pub fn new(shape: GridShape, used: Vec<u32>) -> Self {
        Self {
            shape,
            capacity: shape.capacity(),
            used,
            opened: HashMap::default(),
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// Removes a key's entry, and tells which bucket held it.
    pub fn remove(&mut self, hash: &KeyHash, source: Source) -> Option<usize> {
        self.shape.buckets_of(hash).into_iter().find(|&bucket| {
            let span = span_of(&self.open(bucket, source).contents, &hash.tag);
            span.map(|span| self.edit(bucket, source, |contents| drop(contents.drain(span))))
                .is_some()
        })
    }

    /// Adds an entry to its `first` bucket or the other, and to `vacated` if that is given. False,
    /// and the draft is spoilt, if there is no room.
    pub fn insert(
        &mut self,
        first: usize,
        entry: &[u8],
        vacated: Option<usize>,
        source: Source,
    ) -> bool {
        let second = self.shape.other_bucket(first, entry);
        let emptier = if self.used[first] <= self.used[second] { first } else { second };
        let mut bucket = vacated.unwrap_or(emptier);
        self.edit(bucket, source, |contents| contents.extend_from_slice(entry));
        let mut waiting = Vec::new();
        for _ in 0..MAX_MOVES {
            while self.room(bucket) >= 0 {
                let Some(next) = waiting.pop() else { return true };
                bucket = next;
            }
            waiting.push(bucket);
            bucket = self.evict(bucket, source);
        }
        false
    }

    /// The buckets that changed, with their new contents.
    pub fn into_changes(self) -> (Vec<u32>, HashMap<usize, Vec<u8>>) {
        let changed = self.opened.into_iter().filter(|(_, bucket)| bucket.changed);
        (self.used, changed.map(|(number, bucket)| (number, bucket.contents)).collect())
    }

    /// Moves out an entry that fits in its other bucket, or else any. Returns where it went.
    fn evict(&mut self, bucket: usize, source: Source) -> usize {
        let contents = &self.opened[&bucket].contents;
        let moves: Vec<_> = spans(contents)
            .map(|span| (self.shape.other_bucket(bucket, &contents[span.start..]), span))
            .collect();
        let fitting = moves.iter().filter(|(other, span)| self.room(*other) >= span.len() as i64);
        let best = fitting.max_by_key(|(other, _)| self.room(*other));
        let (other, span) =
            best.unwrap_or_else(|| &moves[self.random.usize(..moves.len())]).clone();
        let entry: Vec<u8> = self.edit(bucket, source, |contents| contents.drain(span).collect());
        self.edit(other, source, |contents| contents.extend(entry));
        other
    }

    fn room(&self, bucket: usize) -> i64 {
        self.capacity as i64 - i64::from(self.used[bucket])
    }

    fn open(&mut self, bucket: usize, source: Source) -> &mut Bucket {
        self.opened
            .entry(bucket)
            .or_insert_with(|| Bucket { contents: source(bucket), changed: false })
    }

    fn edit<T>(
        &mut self,
        bucket: usize,
        source: Source,
        change: impl FnOnce(&mut Vec<u8>) -> T,
    ) -> T {
        let opened = self.open(bucket, source);
        opened.changed = true;
        let result = change(&mut opened.contents);
        self.used[bucket] = opened.contents.len() as u32;
        result
    }
}
