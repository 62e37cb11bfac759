//! A matrix of polynomials, stored in the order in which the scan reads it.
//!
//! A tile holds the same eight residues of every polynomial. Inside it come blocks of rows, then
//! columns, then the block's rows. So the scan streams through memory once, while the part of the
//! query that a block needs stays in the first-level cache.

use memmap2::MmapMut;
use rayon::prelude::*;

use super::lanes::{ENTRY_OFFSET, Lanes, PACKED_BYTES, PACKED_SIGN};
use super::limb::LINE;
use super::{Limb, kernel};
use crate::Prime;

/// As many rows as one exact sum can take with a 48-bit prime.
pub(super) const BLOCK_ROWS: usize = 32;
pub(super) const CELL_BYTES: usize = LINE * PACKED_BYTES;
/// Tiles in one thread's piece of work.
pub(super) const SLAB_TILES: usize = 8;
pub(super) const SLAB: usize = SLAB_TILES * LINE;
/// Unused bytes around each slab, which unpacking may read.
pub(super) const MARGIN: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Dimensions {
    pub rows: usize,
    pub columns: usize,
}

pub struct PackedMatrix {
    pub(super) degree: usize,
    pub(super) dimensions: Dimensions,
    /// Slab after slab: its tiles, and then its pair products.
    memory: MmapMut,
}

impl Dimensions {
    pub fn tile_bytes(self) -> usize {
        self.rows * self.columns * CELL_BYTES
    }

    /// Where a slab keeps, for a column, the sum of row 0 times row 1, row 2 times row 3 and so
    /// on, which the scan needs. A single row has no pairs, and its columns share one zero sum.
    pub fn pair_products(self, column: usize) -> usize {
        let column = if self.rows > 1 { column } else { 0 };
        2 * MARGIN + SLAB_TILES * self.tile_bytes() + column * SLAB * size_of::<f64>()
    }

    fn slab_bytes(self) -> usize {
        self.pair_products(self.columns - 1) + SLAB * size_of::<f64>()
    }

    /// Where an entry is in the first tile of a slab.
    fn cell(self, row: usize, column: usize) -> usize {
        assert!(row < self.rows && column < self.columns);
        let block_start = row / BLOCK_ROWS * BLOCK_ROWS;
        let block_rows = BLOCK_ROWS.min(self.rows - block_start);
        MARGIN + (block_start * self.columns + column * block_rows + row - block_start) * CELL_BYTES
    }
}

impl PackedMatrix {
    /// All zeros.
    pub fn new(degree: usize, rows: usize, columns: usize) -> std::io::Result<Self> {
        assert!(rows > 0 && columns > 0 && degree.is_multiple_of(SLAB));
        let memory = MmapMut::map_anon(Self::bytes_for(degree, rows, columns))?;
        // Only a hint: without huge pages the scan is slower, and still right.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self { degree, dimensions: Dimensions { rows, columns }, memory })
    }

    pub fn bytes_for(degree: usize, rows: usize, columns: usize) -> usize {
        degree / SLAB * Dimensions { rows, columns }.slab_bytes()
    }

    /// Stores `(row, column, limb)` entries. It is fastest with a column's rows side by side.
    pub fn write(&mut self, prime: &Prime, entries: &[(usize, usize, Limb)]) {
        self.check(prime);
        let dimensions = self.dimensions;
        let slabs = self.memory.par_chunks_exact_mut(dimensions.slab_bytes());
        // SAFETY: each chunk is a whole slab.
        slabs.enumerate().for_each(|(slab, bytes)| unsafe {
            write_slab(prime, dimensions, bytes.as_mut_ptr(), slab, entries);
        });
    }

    pub fn read(&self, prime: &Prime, row: usize, column: usize) -> Limb {
        self.check(prime);
        // SAFETY: `cell` checks the position, and the kernel writes every residue.
        unsafe {
            let mut limb = Limb::unwritten(self.degree);
            read(prime, self, self.dimensions.cell(row, column), limb.pointer());
            limb
        }
    }

    pub(super) fn check(&self, prime: &Prime) {
        assert!(prime.modulus.bits() as usize <= 8 * PACKED_BYTES && prime.degree == self.degree);
    }

    pub(super) fn slab(&self, slab: usize) -> *const u8 {
        self.memory.as_ptr().wrapping_add(slab * self.dimensions.slab_bytes())
    }
}

/// The residues from `lane` on in a cell.
#[inline(always)]
unsafe fn unpack<L: Lanes>(cell: *const u8, lane: usize) -> L {
    unsafe { L::scan_entries(cell.add(lane * PACKED_BYTES)).sub(L::splat(ENTRY_OFFSET)) }
}

#[inline(always)]
fn pack(line: &[f64; LINE]) -> [u8; CELL_BYTES] {
    let bits = line.map(|residue| ((residue + ENTRY_OFFSET).to_bits() ^ PACKED_SIGN as u64) << 16);
    let mut cell = [0; CELL_BYTES];
    // Four residues make three words.
    for (index, word) in cell.as_chunks_mut().0.iter_mut().enumerate() {
        let (first, shift) = (index + index / 3, 16 * (index % 3));
        *word = (bits[first] >> (16 + shift) | bits[first + 1] << (32 - shift)).to_le_bytes();
    }
    cell
}

kernel! {
    unsafe fn read<L>(prime: &Prime, matrix: &PackedMatrix, cell: usize, to: *mut f64) {
        let tile_bytes = matrix.dimensions.tile_bytes();
        let cell_in = |tile: usize| {
            matrix.slab(tile / SLAB_TILES).wrapping_add(cell + tile % SLAB_TILES * tile_bytes)
        };
        for tile in 0..prime.degree / LINE {
            // Every cell is a cache miss, or two.
            let ahead = cell_in(tile + 2 * SLAB_TILES);
            L::prefetch(ahead);
            L::prefetch(ahead.wrapping_add(CELL_BYTES));
            for lane in (0..LINE).step_by(L::WIDTH) {
                unpack::<L>(cell_in(tile), lane).store(to.add(tile * LINE + lane));
            }
        }
    }
}

kernel! {
    unsafe fn write_slab<L>(
        prime: &Prime,
        dimensions: Dimensions,
        bytes: *mut u8,
        slab: usize,
        entries: &[(usize, usize, Limb)],
    ) {
        let (constants, tile_bytes) = (prime.constants.splat::<L>(), dimensions.tile_bytes());
        for (index, &(row, column, ref limb)) in entries.iter().enumerate() {
            let cell = bytes.add(dimensions.cell(row, column));
            let partner = (row ^ 1 < dimensions.rows).then(|| bytes.add(dimensions.cell(row ^ 1, column)));
            let products = bytes.add(dimensions.pair_products(column)).cast::<f64>();
            let (next_row, next_column, next_limb) = &entries[(index + 2) % entries.len()];
            let next_cell = bytes.add(dimensions.cell(*next_row, *next_column));
            let next_products = bytes.add(dimensions.pair_products(*next_column));
            for (tile, line) in limb[slab * SLAB..][..SLAB].as_chunks().0.iter().enumerate() {
                L::prefetch(next_cell.add(tile * tile_bytes));
                L::prefetch(next_cell.add(tile * tile_bytes + CELL_BYTES));
                L::prefetch(next_products.add(tile * LINE * size_of::<f64>()));
                L::prefetch(next_limb.as_ptr().wrapping_add(slab * SLAB + tile * LINE).cast());
                let cell = cell.add(tile * tile_bytes);
                for lane in (0..LINE).step_by(L::WIDTH) {
                    let Some(partner) = partner else { break };
                    let change = L::load(line.as_ptr().add(lane)).sub(unpack(cell, lane));
                    let product = change.mul_mod(unpack(partner.add(tile * tile_bytes), lane), &constants);
                    let total = products.add(tile * LINE + lane);
                    L::load(total).add(product).reduce(&constants).store(total);
                }
                *cell.cast() = pack(line);
            }
        }
    }
}
