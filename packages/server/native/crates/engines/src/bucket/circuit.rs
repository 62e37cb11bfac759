//! A lookup in one grid: expand, scan and fold.

use blindkv_ring::{Ciphertext, Limb};
use rayon::prelude::*;

use super::expand::Request;
use super::fold::{EncryptedBit, fold, rotate};
use super::grid::Grid;
use super::shape::{GADGET, GridShape, Scan};
use super::storage::Selector;
use crate::presets::FORMAT;
use crate::product::{STRIDE, Vector};
use crate::rlwe::{Arithmetic, Leaf, PARAMETERS, Pair, SwitchKeys, clear, into_pair, merge};
use crate::{Query, Result, Version, wire};

/// A checked query: its ciphertexts for one grid, and the keys that go with them.
pub(super) struct GridQuery<'a> {
    keys: &'a SwitchKeys,
    leaves: Vec<Ciphertext>,
    /// For a byte scan: the inner secret, and the scalars.
    vector: Option<(Ciphertext, &'a [u8])>,
    version: Option<&'a Version>,
}

impl<'a> GridQuery<'a> {
    /// Takes it off the front of `bytes`, whose length has been checked.
    pub fn read(
        Arithmetic { ring, .. }: &Arithmetic,
        shape: &GridShape,
        shards: usize,
        query: &Query<'a>,
        bytes: &mut &'a [u8],
    ) -> Result<Self> {
        let leaves = (0..shape.leaf_ciphertexts(shards))
            .map(|_| wire::read_sparse(ring, shape.spread(shards), bytes));
        let leaves = leaves.collect::<Result<_>>()?;
        let secret = (shape.scan == Scan::Bytes)
            .then(|| wire::read_sparse(ring, STRIDE, bytes))
            .transpose()?;
        let vector =
            secret.and_then(|secret| Some((secret, bytes.split_off(..shape.scalar_bytes())?)));
        Ok(Self { keys: query.keys.get()?, leaves, vector, version: query.version })
    }
}

/// A shard's number, and how many there are.
type Share = (usize, usize);

/// An expanded query.
struct Selection<'a> {
    keys: &'a SwitchKeys,
    /// The first half's column bits, then the second's, then the shard's.
    bits: Vec<EncryptedBit>,
    selector: Selector<'a>,
}

impl Arithmetic {
    /// Each query's two buckets: layer after layer, or interleaved if they are split. The queries share one pass over the grid.
    pub(super) fn retrieve(
        &self,
        grid: &Grid,
        share: Share,
        queries: Vec<GridQuery>,
    ) -> Vec<Vec<Ciphertext>> {
        let shape = &grid.shape;
        let versions: Vec<_> = queries.iter().map(|query| query.version).collect();
        let expand = |query| self.expand(shape, share, query);
        let selections: Vec<Selection> = queries.into_par_iter().map(expand).collect();
        let selectors: Vec<_> = selections.iter().map(|x| &x.selector).collect();
        let scanned = grid.scan(&self.torus, &selectors, &versions);
        let fold = |(selection, row): (Selection, _)| self.fold(shape, share.0, &selection, row);
        selections.into_par_iter().zip(scanned).map(fold).collect()
    }

    fn expand<'a>(
        &self,
        shape: &GridShape,
        (shard, shards): Share,
        query: GridQuery<'a>,
    ) -> Selection<'a> {
        let (GridQuery { keys, leaves, vector, .. }, torus) = (query, &self.torus);
        // Shards take rows in turn, because neighbouring leaves part early in the tree.
        let first_row = shape.first_row_leaf(shards);
        let is_wanted = |leaf: usize| leaf < first_row || (leaf - first_row) % shards == shard;
        let wanted: Vec<bool> = (0..shape.leaves(shards)).map(is_wanted).collect();
        let spread = shape.spread(shards);
        let mut leaves: Vec<Leaf> = leaves
            .into_par_iter()
            .zip(wanted.par_chunks(FORMAT.bucket.leaves_per_query))
            .flat_map_iter(|(x, wanted)| {
                Request { torus, keys, spread, wanted }.expand(self.import(x))
            })
            .collect();
        let rows = leaves.split_off(first_row).into_par_iter();
        let rows = rows.map(|leaf| into_pair(torus, leaf)).collect();
        let bits = leaves.into_par_iter().chunks(GADGET.len());
        let bits = bits.map(|leaves| EncryptedBit::new(torus, keys, leaves)).collect();
        let vector =
            vector.map(|(secret, scalars)| Vector::new(torus, keys, self.import(secret), scalars));
        Selection { keys, bits, selector: Selector { rows, vector } }
    }

    fn fold(
        &self,
        shape: &GridShape,
        shard: usize,
        Selection { keys, bits, .. }: &Selection,
        row: Vec<Pair>,
    ) -> Vec<Ciphertext> {
        let (torus, (bits, shard_bits)) = (&self.torus, bits.split_at(2 * shape.column_bits()));
        let mut layers: Vec<Vec<Pair>> = (0..2 * shape.depth).map(|_| Vec::new()).collect();
        let per_half = row.len() / 2;
        for (index, pair) in row.into_iter().enumerate() {
            layers[index / per_half * shape.depth + index % shape.depth].push(pair);
        }
        let fold_layer = |(layer, candidates): (usize, _)| {
            let bits = &bits[layer / shape.depth * shape.column_bits()..][..shape.column_bits()];
            let (lane, cell) = bits.split_at(shape.split.ilog2() as usize);
            let mut picked = rotate(torus, fold(torus, candidates, cell), lane);
            for (place, bit) in shard_bits.chunks(1).enumerate() {
                let zero = into_pair(torus, [(); 2].map(|()| Limb::zero(PARAMETERS.degree)));
                let two = if shard >> place & 1 == 0 { [picked, zero] } else { [zero, picked] };
                picked = fold(torus, two.into(), bit);
            }
            picked.map(|spectrum| torus.inverse(spectrum))
        };
        let mut picked: Vec<Leaf> = layers.into_par_iter().enumerate().map(fold_layer).collect();
        if shape.split > 1 {
            let (spread, second) = (shape.keys_per_reply(), picked.remove(1));
            let both = merge(torus, keys, spread.ilog2() as usize, picked.remove(0), &second);
            picked.push(clear(torus, keys, spread, both));
        }
        picked.into_iter().map(|x| self.export(x)).collect()
    }
}
