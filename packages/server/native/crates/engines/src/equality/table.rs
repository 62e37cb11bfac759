//! A shard's rows and partitions. A write encodes the partitions that it touches again, and
//! lookups of earlier versions keep the old ones.

use std::collections::BTreeSet;
use std::sync::Arc;

use blindkv_ring::Ciphertext;
use blindkv_rows::Row;
use parking_lot::Mutex;

use super::partition::Partition;
use super::plan::partition_bytes;
use super::rows::{Changes, Rows};
use super::{EqualityEngine, Evaluator};
use crate::history::Kept;
use crate::{Builder, Drafted, History, Layout, Pool, Query, Result, Table};

pub(super) struct EqualityBuilder<E: Evaluator> {
    engine: Arc<EqualityEngine<E>>,
    layout: Layout,
    shard: usize,
    /// `None` once a row has not fitted.
    changes: Option<Changes>,
}

impl<E: Evaluator> EqualityBuilder<E> {
    pub fn new(engine: Arc<EqualityEngine<E>>, layout: Layout, shard: usize) -> Self {
        Self { engine, layout, shard, changes: Some(Changes::default()) }
    }
}

impl<E: Evaluator> Builder for EqualityBuilder<E> {
    fn add(&mut self, rows: &[Row]) {
        self.amend(rows);
    }

    fn amend(&mut self, rows: &[Row]) {
        self.changes = self.changes.take().and_then(|all| all.with(&self.layout, self.shard, rows));
    }

    fn finish(self: Box<Self>, version: u64) -> Result<Option<Box<dyn Table>>> {
        let Self { engine, layout, shard, changes: Some(changes) } = *self else { return Ok(None) };
        let limit = layout.columns().max_partitions(layout.shards);
        let mut rows = Rows::new();
        let Some(placement) = rows.place(layout.columns(), changes, limit) else { return Ok(None) };
        rows.apply(placement);
        let partitions = rows.cycles.len().div_ceil(2);
        let table = EqualityTable {
            engine,
            layout,
            shard,
            max_partitions: (partitions + partitions / 8).min(limit),
            rows: Mutex::new((rows, 0)),
            published: Mutex::default(),
            history: History::new(version),
        };
        table.publish(&table.rows.lock().0, (0..partitions).collect(), version);
        Ok(Some(Box::new(table)))
    }
}

struct EqualityTable<E: Evaluator> {
    engine: Arc<EqualityEngine<E>>,
    layout: Layout,
    shard: usize,
    /// A table that outgrows this is planned again, since other columns may suit it better.
    max_partitions: usize,
    /// With the number of commits.
    rows: Mutex<(Rows, u64)>,
    published: Mutex<Vec<Arc<Partition<E>>>>,
    history: History,
}

impl<E: Evaluator> EqualityTable<E> {
    fn publish(&self, rows: &Rows, touched: BTreeSet<usize>, version: u64) {
        let old = self.published.lock().clone();
        let partitions = rows.cycles.chunks(2).enumerate().map(|(number, cycles)| {
            if !touched.contains(&number) {
                return old[number].clone();
            }
            Arc::new(Pool::Maintenance.run(|| self.engine.encode(self.layout.columns(), cycles)))
        });
        let partitions = partitions.collect();
        let mut published = self.published.lock();
        let keep = |(_, number)| {
            let partition = old.get(number).cloned();
            let bytes =
                partition.iter().len() * partition_bytes(&self.layout.columns(), E::WORD_BYTES);
            Kept::new(partition, bytes)
        };
        self.history.advance(version, touched.into_iter().map(|number| (0, number)), keep);
        *published = partitions;
    }

    /// The partitions of the version that a query asks for.
    fn partitions_for(
        &self,
        query: &Query,
        latest: &[Arc<Partition<E>>],
    ) -> Vec<Arc<Partition<E>>> {
        let mut partitions: Vec<_> = latest.iter().cloned().map(Some).collect();
        for (number, kept) in query.version.iter().flat_map(|version| version.overwritten(0)) {
            partitions[number].clone_from(kept.get());
        }
        partitions.into_iter().flatten().collect()
    }
}

impl<E: Evaluator> Table for EqualityTable<E> {
    fn draft(&self, rows: &[Row]) -> Option<Drafted> {
        let (all, commits) = &*self.rows.lock();
        let changes = Changes::default().with(&self.layout, self.shard, rows)?;
        Some(Drafted::new(
            all.place(self.layout.columns(), changes, self.max_partitions)?,
            *commits,
        ))
    }

    fn commit(&self, drafted: Drafted, version: u64) {
        let (all, commits) = &mut *self.rows.lock();
        let touched = all.apply(drafted.open(commits));
        self.publish(all, touched, version);
    }

    fn answer(&self, queries: &[Query]) -> (u64, Vec<Result<Vec<Ciphertext>>>) {
        let latest = self.published.lock();
        let version = self.history.latest().number;
        let asked: Vec<_> = queries.iter().map(|x| (x, self.partitions_for(x, &latest))).collect();
        drop(latest);
        let answer = |(query, partitions): (_, Vec<Arc<_>>)| {
            let partitions: Vec<_> = partitions.iter().map(Arc::as_ref).collect();
            Pool::Equality.run(|| self.engine.retrieve(&partitions, query))
        };
        (version, asked.into_iter().map(answer).collect())
    }

    fn history(&self) -> &History {
        &self.history
    }
}
