//! Changes to the bytes, and what they do to the hint.

use std::collections::BTreeMap;
use std::ops::Range;

use blindkv_ring::torus::{Entry, PANEL, Quad, Torus};
use rayon::prelude::*;

use super::hint::plaintexts;
use super::matrix::{Matrix, row_of};
use super::{BLOCK, BLOCKS, PAGE, SECRET};

/// Once one row in so many has changed, the FFT gives a panel's hint sooner than the changes do.
const DENSE: usize = 8;

/// New bytes for distinct rows of one matrix: in each, the same whole pages.
pub(crate) struct Patch {
    pub matrix: usize,
    pub pages: Range<usize>,
    pub rows: Vec<(usize, Vec<u8>)>,
}

/// A block's new hint, exact and as plaintexts.
struct Block {
    hint: Vec<i32>,
    entries: Vec<Entry>,
}

/// By number. `None` for a block that stays as it is.
#[derive(Default)]
pub(crate) struct Prepared(BTreeMap<usize, Option<Block>>);

impl Matrix {
    /// Does the slow part of some writes ahead, and changes nothing. It stops once that takes as
    /// much memory as the bytes do, which a build needs twice as well.
    pub fn prepare(&self, torus: &Torus, patches: &[Patch]) -> Prepared {
        let each = (self.size.memory_bytes() - self.size.bytes()) / self.size.blocks();
        let blocks =
            patches.iter().flat_map(|x| (0..x.pages.len() * BLOCKS).map(move |at| (x, at)));
        let blocks = Vec::from_iter(blocks.take(self.size.bytes() / each)).into_par_iter();
        Prepared(blocks.map(|(x, at)| (self.number(x, at), self.encode(torus, x, at))).collect())
    }

    /// It takes time for each block in which a byte changes, unless that was prepared for this
    /// patch since the last write to its pages.
    pub fn write(&mut self, torus: &Torus, patch: &Patch, prepared: &mut Prepared) {
        let blocks = Vec::from_iter(0..patch.pages.len() * BLOCKS);
        for blocks in blocks.chunks(rayon::current_num_threads()) {
            let ready = blocks.iter().map(|&at| (at, prepared.0.remove(&self.number(patch, at))));
            let encode = |(at, ready): (_, Option<_>)| {
                Some((
                    self.number(patch, at),
                    ready.unwrap_or_else(|| self.encode(torus, patch, at))?,
                ))
            };
            let encoded: Vec<_> =
                Vec::from_iter(ready).into_par_iter().filter_map(encode).collect();
            for (number, Block { hint, entries }) in encoded {
                self.exact[number] = hint;
                self.plaintexts.write(torus, entries);
            }
        }
        let panels = self.parts[patch.matrix].0.panels_mut().skip(patch.pages.start * PAGE / PANEL);
        let panels = Vec::from_iter(panels.take(patch.pages.len() * PAGE / PANEL));
        panels.into_par_iter().enumerate().for_each(|(at, panel)| patch.apply(torus, at, panel));
    }

    /// Of one of a patch's blocks, among all blocks.
    pub(super) fn number(&self, patch: &Patch, block: usize) -> usize {
        (patch.matrix * self.size.pages + patch.pages.start) * BLOCKS + block
    }

    fn encode(&self, torus: &Torus, patch: &Patch, block: usize) -> Option<Block> {
        let (number, hint) = (self.number(patch, block), self.hint_after(torus, patch, block)?);
        let entry = |(image, plaintext)| self.plaintexts.entry(torus, image, number, plaintext);
        Some(Block { entries: plaintexts(torus, &hint).enumerate().map(entry).collect(), hint })
    }

    /// The new hint of one of a patch's blocks, unless that stays as it is.
    pub(super) fn hint_after(
        &self,
        torus: &Torus,
        patch: &Patch,
        block: usize,
    ) -> Option<Vec<i32>> {
        let (mask, mut hint) = (&self.parts[patch.matrix].1, None);
        for within in 0..BLOCK / PANEL {
            let at = block * BLOCK / PANEL + within;
            let is_dense = patch.rows.len() * DENSE > self.size.rows;
            let changes = if is_dense { Vec::new() } else { self.changes(patch, at) };
            if !is_dense && changes.is_empty() {
                continue;
            }
            let hint = hint.get_or_insert_with(|| self.exact[self.number(patch, block)].clone());
            let hint = &mut hint[within * PANEL * SECRET..][..PANEL * SECRET];
            if is_dense {
                let mut panel = self.panel(patch, at).to_vec();
                patch.apply(torus, at, &mut panel);
                mask.multiply(torus, &panel, hint);
            } else {
                mask.add(torus, &changes, hint);
            }
        }
        hint
    }

    fn panel(&self, patch: &Patch, at: usize) -> &[Quad] {
        self.parts[patch.matrix].0.panel(patch.pages.start * PAGE / PANEL + at)
    }

    /// The rows that change in one of a patch's panels, and by how much.
    pub(super) fn changes(&self, patch: &Patch, at: usize) -> Vec<(usize, [i16; PANEL])> {
        let changes = patch.rows.iter().filter_map(|(row, bytes)| {
            let (old, new) = (row_of(self.panel(patch, at), *row), bytes.as_chunks().0[at]);
            let change =
                |column: usize| i16::from(new[column] as i8) - i16::from(old[column] as i8);
            (old != new).then(|| (*row, std::array::from_fn(change)))
        });
        changes.collect()
    }
}

impl Patch {
    /// To one of its panels.
    fn apply(&self, torus: &Torus, at: usize, panel: &mut [Quad]) {
        torus.vectorized(
            #[inline(always)]
            || {
                for (row, bytes) in &self.rows {
                    let (shift, bytes) = (row % 4 * 8, bytes.as_chunks::<PANEL>().0[at]);
                    for (word, byte) in panel[row / 4].iter_mut().zip(bytes) {
                        *word = *word & !(0xff << shift) | u32::from(byte) << shift;
                    }
                }
            },
        );
    }
}
