//! The bytes with their hint, multiplied as they are or as they were.

use std::ops::Range;

use blindkv_ring::torus::{ByteMatrix, PANEL, PackedMatrix, Quad, Rows, Torus};
use rayon::prelude::*;

use super::hint::plaintexts;
use super::mask::Mask;
use super::{BLOCK, BLOCKS, HINT_BITS, IMAGES, PAGE, Patch, SECRET, Size, Vector, coefficient_of};
use crate::rlwe::{Leaf, Pair};

/// Patches, for different pages, that some vectors of a pass see and the others do not.
pub(crate) struct Earlier {
    pub vectors: Range<usize>,
    pub patches: Vec<Patch>,
}

pub(crate) struct Matrix {
    pub(super) size: Size,
    pub(super) parts: Vec<(ByteMatrix, Mask)>,
    /// Each block's hint, from which a write starts. Its plaintexts are too coarse for that.
    pub(super) exact: Vec<Vec<i32>>,
    /// A row for each image, and a column for each block.
    pub(super) plaintexts: PackedMatrix,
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

    /// What the scan would give for the blocks that a patch changes, for each vector's images.
    fn blocks_after(
        &self,
        torus: &Torus,
        patch: &Patch,
        images: &[Rows],
    ) -> Vec<(usize, Vec<Pair>)> {
        let multiply = |block| {
            let (number, hint) = (self.number(patch, block), self.hint_after(torus, patch, block)?);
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
}

pub(super) fn row_of(panel: &[Quad], row: usize) -> [u8; PANEL] {
    panel[row / 4].map(|word| (word >> (row % 4 * 8)) as u8)
}
