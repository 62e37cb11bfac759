//! A shard's pages of a matrix.

use std::collections::BTreeMap;
use std::sync::Arc;

use blindkv_ring::{Ciphertext, Limb};
use blindkv_rows::Row;
use rayon::prelude::*;

use crate::presets::FORMAT;
use crate::product::{Entry, PAGE, STRIDE, SparsePage, Vector, row_and_weight};
use crate::rlwe::Arithmetic;
use crate::{Builder, Drafted, Error, History, Layout, Pool, Query, Result, Table, shard_of, wire};

const QUERIES_PER_PASS: usize = 4;
/// In one job. Each takes a megabyte for each query, and lookups in other tables wait meanwhile.
const PAGES_PER_JOB: usize = 16;

pub(super) struct ScoresBuilder {
    arithmetic: Arc<Arithmetic>,
    layout: Layout,
    shard: usize,
    /// By page and column. `None` once a column breaks the rules.
    pages: Option<BTreeMap<usize, Vec<Vec<Entry>>>>,
}

impl ScoresBuilder {
    pub fn new(arithmetic: Arc<Arithmetic>, layout: Layout, shard: usize) -> Self {
        Self { arithmetic, layout, shard, pages: Some(BTreeMap::new()) }
    }

    /// Its page, its number there and its entries, if they are in the matrix and not too noisy.
    fn read(&self, Row { key, value }: &Row) -> Option<(usize, usize, Vec<Entry>)> {
        let mut numbers =
            key.split(|&byte| byte == 0xff).map(|x| str::from_utf8(x).ok()?.parse().ok());
        let (page, column) = (numbers.next()??, numbers.next()??);
        let entries =
            Vec::from_iter((*value)?.as_chunks().0.iter().map(|&x| Entry::from_le_bytes(x)));
        let (size, terms) = (self.layout.dimensions(), entries.iter().map(|&x| row_and_weight(x)));
        let squares: u64 = terms.clone().map(|(_, weight)| u64::from(weight * weight)).sum();
        let fits =
            page < size.pages && column < PAGE && terms.clone().all(|(row, _)| row < size.rows);
        (fits && squares <= FORMAT.scores.heaviest_column).then_some((page, column, entries))
    }
}

impl Builder for ScoresBuilder {
    fn add(&mut self, rows: &[Row]) {
        let mut own = rows.iter().filter(|row| shard_of(row.key, self.layout.shards) == self.shard);
        self.pages = self.pages.take().and_then(|pages| {
            own.try_fold(pages, |mut pages, row| {
                let (page, column, entries) = self.read(row)?;
                pages.entry(page).or_insert_with(|| vec![Vec::new(); PAGE])[column] = entries;
                Some(pages)
            })
        });
    }

    fn amend(&mut self, rows: &[Row]) {
        self.add(rows);
    }

    fn finish(self: Box<Self>, version: u64) -> Result<Option<Box<dyn Table>>> {
        let Self { arithmetic, layout, pages, .. } = *self;
        let pages =
            pages.ok_or_else(|| Error::Internal("a column does not fit its matrix".into()))?;
        let (numbers, size) = (pages.keys().copied().collect(), layout.dimensions());
        let build =
            || SparsePage::build(&arithmetic.torus, &layout.salt, size.rows, pages.into_values());
        let pages = Pool::Maintenance
            .run(build)
            .map_err(|error| Error::TooLarge(format!("no memory for the matrix: {error}")))?;
        let history = History::new(version);
        Ok(Some(Box::new(ScoresTable {
            arithmetic,
            all_pages: size.pages,
            numbers,
            pages,
            history,
        })))
    }
}

struct ScoresTable {
    arithmetic: Arc<Arithmetic>,
    all_pages: usize,
    /// Of this shard's pages.
    numbers: Vec<usize>,
    pages: Vec<SparsePage>,
    history: History,
}

impl ScoresTable {
    fn read<'a>(&self, query: &Query<'a>) -> Result<Vector<'a>> {
        query.check_wanted()?;
        let (arithmetic, mut bytes) = (&self.arithmetic, query.bytes);
        let secret = arithmetic.import(wire::read_sparse(&arithmetic.ring, STRIDE, &mut bytes)?);
        Ok(Vector::new(&arithmetic.torus, query.keys.get()?, secret, bytes))
    }

    fn pass(&self, queries: &[Query]) -> Vec<Result<Vec<Ciphertext>>> {
        let read: Vec<_> = Pool::Bucket.run(|| queries.par_iter().map(|x| self.read(x)).collect());
        let vectors: Vec<_> = read.iter().flatten().collect();
        // Other shards' pages stay zero, so that the results add.
        let zero = [(); 2].map(|()| vec![Limb::zero(PAGE)]);
        let mut results = vec![vec![zero; self.all_pages]; vectors.len()];
        for (pages, numbers) in
            self.pages.chunks(PAGES_PER_JOB).zip(self.numbers.chunks(PAGES_PER_JOB))
        {
            let multiply = || SparsePage::multiply(&self.arithmetic.torus, pages, &vectors);
            for (result, products) in results.iter_mut().zip(Pool::Bucket.run(multiply)) {
                for (&number, product) in numbers.iter().zip(products) {
                    result[number] = self.arithmetic.export(product);
                }
            }
        }
        let mut results = results.into_iter();
        read.into_iter().map(|x| x.map(|_| results.next().unwrap_or_default())).collect()
    }
}

impl Table for ScoresTable {
    /// A matrix changes only by being built again.
    fn draft(&self, _: &[Row]) -> Option<Drafted> {
        None
    }

    fn commit(&self, _: Drafted, _: u64) {
        unreachable!("a matrix makes no drafts");
    }

    fn answer(&self, queries: &[Query]) -> (u64, Vec<Result<Vec<Ciphertext>>>) {
        let results = queries.chunks(QUERIES_PER_PASS).flat_map(|pass| self.pass(pass));
        (self.history.latest().number, results.collect())
    }

    fn history(&self) -> &History {
        &self.history
    }
}
