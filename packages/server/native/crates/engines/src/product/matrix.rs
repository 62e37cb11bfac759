//! The bytes with their hint: writing them, and multiplying them as they are or as they were.

use std::ops::Range;

use blindkv_ring::torus::{ByteMatrix, PANEL, PackedMatrix, Quad, Rows, Torus};
use rayon::prelude::*;

use super::hint::plaintexts;
use super::mask::Mask;
use super::{BLOCK, BLOCKS, HINT_BITS, IMAGES, PAGE, SECRET, Size, Vector, coefficient_of};
use crate::rlwe::{Leaf, Pair};

/// Once one row in so many has changed, the FFT gives a panel's hint sooner than the changes do.
const DENSE: usize = 8;

/// New bytes for distinct rows of one matrix: in each, the same whole pages.
pub(crate) struct Patch {
    pub matrix: usize,
    pub pages: Range<usize>,
    pub rows: Vec<(usize, Vec<u8>)>,
}

/// Patches, for different pages, that some vectors of a pass see and the others do not.
pub(crate) struct Earlier {
    pub vectors: Range<usize>,
    pub patches: Vec<Patch>,
}

pub(crate) struct Matrix {
    size: Size,
    parts: Vec<(ByteMatrix, Mask)>,
    /// Each block's hint, from which a write starts. Its plaintexts are too coarse for that.
    exact: Vec<Vec<i32>>,
    /// A row for each image, and a column for each block.
    plaintexts: PackedMatrix,
}

impl Matrix {
    /// All zeros. A comes from the seed.
    pub fn new(torus: &Torus, size: Size, seed: &[u8]) -> std::io::Result<Self> {
        let mut stream =
            blake3::Hasher::new_derive_key("blindkv product").update(seed).finalize_xof();
        let part = |_| {
            let bytes = ByteMatrix::new(size.rows, size.pages * PAGE / PANEL)?;
            Ok((bytes, Mask::new(torus, &mut stream, size.rows)))
        };
        Ok(Self {
            size,
            parts: (0..size.matrices).map(part).collect::<std::io::Result<_>>()?,
            exact: (0..size.blocks()).map(|_| vec![0; BLOCK * SECRET]).collect(),
            plaintexts: PackedMatrix::new(PAGE, IMAGES, size.blocks(), HINT_BITS)?,
        })
    }

    /// At least `length` bytes of a row, from the start of a page.
    pub fn read(&self, matrix: usize, row: usize, page: usize, length: usize) -> Vec<u8> {
        let panels = (page * PAGE / PANEL..).take(length.div_ceil(PANEL));
        panels.flat_map(|panel| row_of(self.parts[matrix].0.panel(panel), row)).collect()
    }

    /// It takes time for each block in which a byte changes.
    pub fn write(&mut self, torus: &Torus, patch: &Patch) {
        let blocks = Vec::from_iter(0..patch.pages.len() * BLOCKS);
        for blocks in blocks.chunks(rayon::current_num_threads()) {
            let encode = |&block: &usize| {
                let (number, hint) = self.hint_after(torus, patch, block)?;
                let entry = |(image, x)| self.plaintexts.entry(torus, image, number, x);
                let entries = plaintexts(torus, &hint).enumerate().map(entry).collect();
                Some((number, hint, entries))
            };
            for (number, hint, entries) in blocks.par_iter().filter_map(encode).collect::<Vec<_>>()
            {
                self.exact[number].copy_from_slice(&hint);
                self.plaintexts.write(torus, entries);
            }
        }
        let panels = self.parts[patch.matrix].0.panels_mut().skip(patch.pages.start * PAGE / PANEL);
        let panels = Vec::from_iter(panels.take(patch.pages.len() * PAGE / PANEL));
        panels.into_par_iter().enumerate().for_each(|(at, panel)| patch.apply(torus, at, panel));
    }

    /// For each vector, a ciphertext for each page of each matrix. They share a pass over memory.
    pub fn multiply(
        &self,
        torus: &Torus,
        vectors: &[&Vector],
        earlier: &[Earlier],
    ) -> Vec<Vec<Leaf>> {
        let Size { rows, pages, .. } = self.size;
        let mut sums = vec![Vec::new(); vectors.len()];
        for (number, (bytes, _)) in self.parts.iter().enumerate() {
            let own: Vec<_> = vectors.iter().map(|x| &x.scalars[number * rows..][..rows]).collect();
            sums.iter_mut().zip(bytes.multiply(torus, &own)).for_each(|(sums, x)| sums.extend(x));
        }
        let images: Vec<_> = vectors.iter().map(|vector| &vector.images[..]).collect();
        let mut blocks = self.plaintexts.scan(torus, &images);
        for Earlier { vectors: asked, patches } in earlier.iter().filter(|x| !x.patches.is_empty())
        {
            let images = Vec::from_iter(images[asked.clone()].iter().map(|x| Rows::new(x)));
            for patch in patches {
                for (block, results) in self.blocks_after(torus, patch, &images) {
                    asked.clone().zip(results).for_each(|(x, result)| blocks[x][block] = result);
                }
                let first = (patch.matrix * pages + patch.pages.start) * PAGE;
                for vector in asked.clone() {
                    let scalars = &vectors[vector].scalars[patch.matrix * rows..];
                    self.add_changes(patch, scalars, &mut sums[vector][first..]);
                }
            }
        }
        let finish = |((vector, blocks), sums): ((&&Vector, Vec<Pair>), Vec<i32>)| {
            let pages = blocks.into_par_iter().chunks(BLOCKS).zip(sums.par_chunks(PAGE));
            let pack = |(blocks, sums): (_, &[i32])| {
                let mut page = vector.pack(torus, blocks);
                for (column, &sum) in sums.iter().enumerate() {
                    page[0][coefficient_of(column)] += f64::from(sum) / 2f64.powi(32);
                }
                page
            };
            pages.map(pack).collect()
        };
        vectors.par_iter().zip(blocks).zip(sums).map(finish).collect()
    }

    /// The number and the new hint of one of a patch's blocks, unless that stays as it is.
    fn hint_after(&self, torus: &Torus, patch: &Patch, block: usize) -> Option<(usize, Vec<i32>)> {
        let number = (patch.matrix * self.size.pages + patch.pages.start) * BLOCKS + block;
        let (mask, mut hint) = (&self.parts[patch.matrix].1, None);
        for within in 0..BLOCK / PANEL {
            let at = block * BLOCK / PANEL + within;
            let is_dense = patch.rows.len() * DENSE > self.size.rows;
            let changes = if is_dense { Vec::new() } else { self.changes(patch, at) };
            if !is_dense && changes.is_empty() {
                continue;
            }
            let hint = hint.get_or_insert_with(|| self.exact[number].clone());
            let hint = &mut hint[within * PANEL * SECRET..][..PANEL * SECRET];
            if is_dense {
                let mut panel = self.panel(patch, at).to_vec();
                patch.apply(torus, at, &mut panel);
                mask.multiply(torus, &panel, hint);
            } else {
                mask.add(torus, &changes, hint);
            }
        }
        Some((number, hint?))
    }

    /// What the scan would give for the blocks that a patch changes, for each vector's images.
    fn blocks_after(
        &self,
        torus: &Torus,
        patch: &Patch,
        images: &[Rows],
    ) -> Vec<(usize, Vec<Pair>)> {
        let multiply = |block| {
            let (number, hint) = self.hint_after(torus, patch, block)?;
            let spectra = Vec::from_iter(plaintexts(torus, &hint).map(|x| torus.forward(x)));
            Some((number, images.iter().map(|images| torus.dot(&spectra, images, None)).collect()))
        };
        (0..patch.pages.len() * BLOCKS).into_par_iter().filter_map(multiply).collect()
    }

    /// Adds what a patch would add to the sums down its columns.
    fn add_changes(&self, patch: &Patch, scalars: &[u32], sums: &mut [i32]) {
        let panels = sums[..patch.pages.len() * PAGE].par_chunks_mut(PANEL);
        panels.enumerate().for_each(|(at, sums)| {
            for (row, change) in self.changes(patch, at) {
                let scalar = (scalars[row] << 8) as i32;
                for (sum, change) in sums.iter_mut().zip(change) {
                    *sum = sum.wrapping_add(scalar.wrapping_mul(change.into()));
                }
            }
        });
    }

    fn panel(&self, patch: &Patch, at: usize) -> &[Quad] {
        self.parts[patch.matrix].0.panel(patch.pages.start * PAGE / PANEL + at)
    }

    /// The rows that change in one of a patch's panels, and by how much.
    fn changes(&self, patch: &Patch, at: usize) -> Vec<(usize, [i16; PANEL])> {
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

fn row_of(panel: &[Quad], row: usize) -> [u8; PANEL] {
    panel[row / 4].map(|word| (word >> (row % 4 * 8)) as u8)
}
