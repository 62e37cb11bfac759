use std::sync::Arc;

use blindkv_ring::torus::{SwitchKey, Torus};
use blindkv_ring::{Ciphertext, Kernel, Ring, bits};
use rayon::prelude::*;

use super::GridShape;
use super::builder::BucketBuilder;
use super::expand::{Expander, Leaf, Request};
use super::fold::{EncryptedBit, Pair, fold, into_pair};
use super::grid::Grid;
use super::rewind::{Scan, rewind};
use super::shape::{GADGET, PARAMETERS};
use crate::presets::FORMAT;
use crate::{Builder, Engine, Keys, Layout, Result, Seed, Version, wire};

pub struct BucketEngine {
    /// For what comes and goes on the wire. All that lies between is on the torus.
    ring: Ring,
    pub(super) torus: Torus,
    expander: Expander,
}

/// The relinearisation key, then one key for each level of expansion.
pub(super) struct BucketKeys(Vec<SwitchKey>);

/// A checked query: its ciphertexts for one grid, and the keys that go with them.
pub(super) struct GridQuery<'a> {
    pub keys: &'a BucketKeys,
    pub ciphertexts: Vec<Ciphertext>,
    pub version: Option<&'a Version>,
}

/// An expanded query.
struct Selection {
    /// The first half's column bits, then the second's.
    bits: Vec<EncryptedBit>,
    rows: Vec<Pair>,
}

impl BucketEngine {
    pub fn new(kernel: Kernel) -> Self {
        let torus = Torus::new(PARAMETERS.degree, kernel);
        Self { ring: PARAMETERS.ring(kernel), torus, expander: Expander::new() }
    }

    fn modulus(&self) -> f64 {
        PARAMETERS.primes[0] as f64
    }

    fn import(&self, query: Ciphertext) -> Leaf {
        query.map(|polynomial| {
            let mut coefficients = self.ring.primes[0].inverse(&polynomial[0], 1);
            coefficients.iter_mut().for_each(|x| *x /= self.modulus());
            coefficients
        })
    }

    /// As coefficients modulo the prime, in which form shards add their results.
    fn export(&self, result: Pair) -> Ciphertext {
        result.map(|spectrum| {
            let coefficients = self.torus.inverse(spectrum);
            vec![self.torus.round(&coefficients, self.modulus())]
        })
    }

    /// Each query's two buckets, layer after layer. The queries share one pass over the grid.
    pub(super) fn retrieve(
        &self,
        grid: &Grid,
        (shard, shards): (usize, usize),
        queries: Vec<GridQuery>,
    ) -> Vec<Vec<Ciphertext>> {
        let shape = &grid.shape;
        let versions: Vec<_> = queries.iter().map(|query| query.version).collect();
        let expand = |query| self.expand(shape, shard, shards, query);
        let selections: Vec<Selection> = queries.into_par_iter().map(expand).collect();
        let mut scans: Vec<_> = (selections.iter().zip(versions))
            .map(|(x, version)| Scan { version, selectors: &x.rows, sums: Vec::new() })
            .collect();
        for (number, matrix) in grid.matrices.iter().enumerate() {
            let own = number * shape.matrix_rows()..(number + 1) * shape.matrix_rows();
            let rows: Vec<_> = selections.iter().map(|x| &x.rows[own.clone()]).collect();
            let sums = matrix.scan(&self.torus, &rows);
            scans.iter_mut().zip(sums).for_each(|(scan, sums)| scan.sums.extend(sums));
        }
        rewind(&self.torus, grid, &mut scans);
        let scanned: Vec<_> = scans.into_iter().map(|scan| scan.sums).collect();
        let fold = |(selection, row): (Selection, _)| self.fold(shape, &selection.bits, row);
        selections.into_par_iter().zip(scanned).map(fold).collect()
    }

    fn expand(
        &self,
        shape: &GridShape,
        shard: usize,
        shards: usize,
        query: GridQuery,
    ) -> Selection {
        let GridQuery { keys: BucketKeys(keys), ciphertexts, .. } = query;
        // Shards take rows in turn, because neighbouring leaves part early in the tree.
        let first_row = shape.first_row_leaf();
        let wanted: Vec<bool> = (0..shape.leaves(shards))
            .map(|leaf| leaf < first_row || (leaf - first_row) % shards == shard)
            .collect();
        let mut leaves: Vec<Leaf> = ciphertexts
            .into_par_iter()
            .zip(wanted.par_chunks(FORMAT.bucket.leaves_per_query))
            .flat_map_iter(|(ciphertext, wanted)| {
                let request = Request { torus: &self.torus, keys: &keys[1..], wanted };
                self.expander.expand(&request, self.import(ciphertext))
            })
            .collect();
        let rows = leaves.split_off(first_row).into_par_iter();
        let rows = rows.map(|leaf| into_pair(&self.torus, leaf)).collect();
        let bits = leaves.into_par_iter().chunks(GADGET.len());
        let bits = bits.map(|leaves| EncryptedBit::new(&self.torus, &keys[0], leaves)).collect();
        Selection { bits, rows }
    }

    fn fold(&self, shape: &GridShape, bits: &[EncryptedBit], row: Vec<Pair>) -> Vec<Ciphertext> {
        let mut layers: Vec<Vec<Pair>> = (0..2 * shape.depth).map(|_| Vec::new()).collect();
        for (index, pair) in row.into_iter().enumerate() {
            let half = index / (shape.candidates() * shape.depth);
            layers[half * shape.depth + index % shape.depth].push(pair);
        }
        let fold_layer = |(layer, candidates): (usize, _)| {
            let bits = &bits[layer / shape.depth * shape.column_bits()..][..shape.column_bits()];
            self.export(fold(&self.torus, candidates, bits))
        };
        layers.into_par_iter().enumerate().map(fold_layer).collect()
    }
}

impl Engine for BucketEngine {
    fn ring(&self) -> &Ring {
        &self.ring
    }

    fn load_keys(&self, upload: &[u8]) -> Result<Keys> {
        let rows = wire::read_keys(&self.ring, &PARAMETERS, upload)?;
        let prepare = |rows: &Vec<_>| SwitchKey::new(&self.torus, &self.ring, &rows[0]);
        let keys: Vec<_> = rows.par_iter().map(prepare).collect();
        let bytes = keys.iter().map(SwitchKey::memory_bytes).sum();
        Ok(Keys::new(BucketKeys(keys), bytes))
    }

    fn begin_table(self: Arc<Self>, layout: Layout, shard: usize, seed: &Seed) -> Box<dyn Builder> {
        Box::new(BucketBuilder::new(self, layout, shard, seed))
    }

    fn query_bytes(&self, layout: &Layout) -> usize {
        let ciphertexts = layout.grids().iter().map(|grid| grid.query_ciphertexts(layout.shards));
        ciphertexts.sum::<usize>() * wire::fresh_bytes(&self.ring)
    }

    fn result_shape(&self, layout: &Layout) -> (usize, usize) {
        (layout.grids().iter().map(|grid| 2 * grid.depth).sum(), 1)
    }

    /// Switches each polynomial to a power-of-two modulus, just large enough to decrypt.
    fn write_reply(&self, layout: &Layout, result: &[Ciphertext], reply: &mut Vec<u8>) {
        let grids = layout.grids().iter();
        let widths = grids.flat_map(|grid| std::iter::repeat_n(grid.reply_bits(), 2 * grid.depth));
        for (polynomial, width) in result.iter().flatten().zip(widths.flatten()) {
            let modulus = (1u64 << width) as f64;
            let scale = modulus / self.modulus();
            let round = |&x: &f64| (x * scale + modulus + 0.5) as i64 as u64 & ((1 << width) - 1);
            bits::pack(polynomial[0].iter().map(round), width, reply);
        }
    }
}
