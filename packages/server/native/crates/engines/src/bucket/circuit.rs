//! A lookup in one grid: expand, scan and fold.

use blindkv_ring::torus::{SwitchKey, Torus};
use blindkv_ring::{Ciphertext, Kernel, Ring};
use rayon::prelude::*;

use super::expand::{Leaf, Request};
use super::fold::{EncryptedBit, Pair, fold, into_pair};
use super::grid::Grid;
use super::shape::{GADGET, GridShape, PARAMETERS};
use crate::Version;
use crate::presets::FORMAT;

pub(super) struct Circuit {
    /// For what comes and goes on the wire. All that lies between is on the torus.
    pub ring: Ring,
    pub torus: Torus,
}

/// The relinearisation key, then one key for each level of expansion.
pub(super) struct BucketKeys(pub Vec<SwitchKey>);

/// A checked query: its ciphertexts for one grid, and the keys that go with them.
pub(super) struct GridQuery<'a> {
    pub keys: &'a BucketKeys,
    pub ciphertexts: Vec<Ciphertext>,
    pub version: Option<&'a Version>,
}

/// A shard's number, and how many there are.
type Share = (usize, usize);

/// An expanded query.
struct Selection {
    /// The first half's column bits, then the second's.
    bits: Vec<EncryptedBit>,
    rows: Vec<Pair>,
}

impl Circuit {
    pub fn new(kernel: Kernel) -> Self {
        Self { ring: PARAMETERS.ring(kernel), torus: Torus::new(PARAMETERS.degree, kernel) }
    }

    pub fn modulus(&self) -> f64 {
        PARAMETERS.primes[0] as f64
    }

    pub fn import(&self, query: Ciphertext) -> Leaf {
        query.map(|polynomial| {
            let mut coefficients = self.ring.primes[0].inverse(&polynomial[0], 1);
            coefficients.iter_mut().for_each(|x| *x /= self.modulus());
            coefficients
        })
    }

    /// Each query's two buckets, layer after layer. The queries share one pass over the grid.
    pub fn retrieve(
        &self,
        grid: &Grid,
        share: Share,
        queries: Vec<GridQuery>,
    ) -> Vec<Vec<Ciphertext>> {
        let shape = &grid.shape;
        let versions: Vec<_> = queries.iter().map(|query| query.version).collect();
        let expand = |query| self.expand(shape, share, query);
        let selections: Vec<Selection> = queries.into_par_iter().map(expand).collect();
        let selectors: Vec<_> = selections.iter().map(|x| &x.rows[..]).collect();
        let scanned = grid.scan(&self.torus, &selectors, &versions);
        let fold = |(selection, row): (Selection, _)| self.fold(shape, &selection.bits, row);
        selections.into_par_iter().zip(scanned).map(fold).collect()
    }

    fn expand(&self, shape: &GridShape, (shard, shards): Share, query: GridQuery) -> Selection {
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
                request.expand(self.import(ciphertext))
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
            // As coefficients modulo the prime, in which form shards add their results.
            let picked = fold(&self.torus, candidates, bits).map(|x| self.torus.inverse(x));
            picked.map(|coefficients| vec![self.torus.round(&coefficients, self.modulus())])
        };
        layers.into_par_iter().enumerate().map(fold_layer).collect()
    }
}
