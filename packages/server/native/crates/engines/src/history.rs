//! Lets a long request see one version of a table while writes go on. A write hands what it
//! overwrites to every version that somebody still holds.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

/// A piece that writes replace whole, by its group and its number there: a grid's bucket or page, or
/// one of the equality engine's partitions.
type Place = (usize, usize);

/// About what it takes to list a piece in one more version.
const LISTING_BYTES: usize = 48;

/// A piece as it was. The versions that need it share one copy.
pub(crate) struct Kept {
    contents: Box<dyn Any + Send + Sync>,
    bytes: usize,
}

impl Kept {
    pub fn new(contents: impl Any + Send + Sync, bytes: usize) -> Self {
        Self { contents: Box::new(contents), bytes }
    }

    pub fn get<T: Any>(&self) -> &T {
        self.contents.downcast_ref().expect("the version is this table's")
    }
}

/// It keeps each piece once, so never more than a copy of the table.
pub struct Version {
    pub number: u64,
    overwritten: RwLock<BTreeMap<Place, Arc<Kept>>>,
}

impl Version {
    fn new(number: u64) -> Arc<Self> {
        Arc::new(Self { number, overwritten: RwLock::default() })
    }

    /// A group's pieces that have been written since, in order.
    pub(crate) fn overwritten(&self, group: usize) -> Vec<(usize, Arc<Kept>)> {
        let overwritten = self.overwritten.read();
        let pieces = overwritten.range((group, 0)..(group + 1, 0));
        pieces.map(|(&(_, number), kept)| (number, kept.clone())).collect()
    }

    /// Its share of what it keeps.
    fn kept_bytes(&self) -> usize {
        let share = |kept: &Arc<Kept>| kept.bytes / Arc::strong_count(kept) + LISTING_BYTES;
        self.overwritten.read().values().map(share).sum()
    }
}

pub struct History {
    latest: Mutex<Arc<Version>>,
    /// Oldest first.
    earlier: Mutex<Vec<Weak<Version>>>,
}

impl History {
    pub(crate) fn new(number: u64) -> Self {
        Self { latest: Mutex::new(Version::new(number)), earlier: Mutex::default() }
    }

    /// Queries can ask for it as long as it is held. This waits for no lookup and no write.
    pub fn latest(&self) -> Arc<Version> {
        self.latest.lock().clone()
    }

    /// The memory that held versions keep, apart from the oldest of them.
    pub fn surplus_bytes(&self) -> usize {
        self.held().iter().skip(1).map(|version| version.kept_bytes()).sum()
    }

    /// Comes just before a write to `places`, under a lock that keeps lookups out until its end.
    pub(crate) fn advance(
        &self,
        number: u64,
        places: impl Iterator<Item = Place>,
        read: impl Fn(Place) -> Kept,
    ) {
        let last =
            Arc::downgrade(&std::mem::replace(&mut *self.latest.lock(), Version::new(number)));
        self.earlier.lock().push(last);
        let held = self.held();
        for place in places {
            let mut kept = None;
            for version in &held {
                let share = || kept.get_or_insert_with(|| Arc::new(read(place))).clone();
                version.overwritten.write().entry(place).or_insert_with(share);
            }
        }
    }

    fn held(&self) -> Vec<Arc<Version>> {
        let mut earlier = self.earlier.lock();
        earlier.retain(|version| version.strong_count() > 0);
        earlier.iter().filter_map(Weak::upgrade).collect()
    }
}
