//! A matrix of polynomials, stored in the order in which the scan reads it.
//!
//! A tile holds the same eight residues of every polynomial. Inside it come blocks of rows, then
//! columns, then the block's rows. So the scan streams through memory once, while the part of the
//! query that a block needs stays in the first-level cache.

use memmap2::MmapMut;
use rayon::prelude::*;

use super::lanes::{PACKED_BYTES, PACKED_OFFSET};
use super::limb::LINE;
use super::{Limb, portable};

/// As many rows as one exact sum can take with a 48-bit prime.
pub(super) const BLOCK_ROWS: usize = 32;
pub(super) const CELL_BYTES: usize = LINE * PACKED_BYTES;
/// Tiles in one thread's piece of work.
pub(super) const SLAB_TILES: usize = 8;
/// Unused bytes at both ends, which unpacking may read.
const MARGIN: usize = 64;

pub struct PackedMatrix {
    pub(super) degree: usize,
    pub(super) rows: usize,
    pub(super) columns: usize,
    memory: MmapMut,
}

impl PackedMatrix {
    /// Every entry must be written before it is read.
    pub fn new(degree: usize, rows: usize, columns: usize) -> std::io::Result<Self> {
        assert!(rows > 0 && columns > 0 && degree.is_multiple_of(SLAB_TILES * LINE));
        let memory = MmapMut::map_anon(Self::bytes_for(degree, rows, columns) + 2 * MARGIN)?;
        // Only a hint: without huge pages the scan is slower, and still right.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self { degree, rows, columns, memory })
    }

    pub fn bytes_for(degree: usize, rows: usize, columns: usize) -> usize {
        degree * rows * columns * PACKED_BYTES
    }

    /// Stores `(row, column, limb)` entries. It is fastest with a column's rows side by side.
    pub fn write(&mut self, entries: &[(usize, usize, Limb)]) {
        let offsets: Vec<usize> =
            entries.iter().map(|entry| self.offset(entry.0, entry.1)).collect();
        let tile_bytes = self.tile_bytes();
        let tiles = &mut self.memory[MARGIN..][..tile_bytes * self.degree / LINE];
        tiles.par_chunks_mut(SLAB_TILES * tile_bytes).enumerate().for_each(|(slab, bytes)| {
            for ((.., limb), &offset) in entries.iter().zip(&offsets) {
                let lines = limb[slab * SLAB_TILES * LINE..].as_chunks().0;
                for (tile, line) in bytes.chunks_exact_mut(tile_bytes).zip(lines) {
                    tile[offset..][..CELL_BYTES].copy_from_slice(&pack(line)[..CELL_BYTES]);
                }
            }
        });
    }

    pub fn read(&self, row: usize, column: usize) -> Limb {
        let (cells, tile_bytes) =
            (&self.memory[MARGIN + self.offset(row, column)..], self.tile_bytes());
        // A tight loop first, so that the cache misses overlap.
        let cells: Vec<[u8; CELL_BYTES + 2]> = (0..self.degree / LINE)
            .map(|tile| *cells[tile * tile_bytes..].first_chunk().expect("the margin follows"))
            .collect();
        Limb::from_fn(self.degree, |index| {
            let bytes = &cells[index / LINE][index % LINE * PACKED_BYTES..];
            portable::unpack(*bytes.first_chunk().expect("two spare bytes follow"))
        })
    }

    pub(super) fn tile(&self, tile: usize) -> *const u8 {
        self.memory.as_ptr().wrapping_add(MARGIN + tile * self.tile_bytes())
    }

    fn tile_bytes(&self) -> usize {
        self.rows * self.columns * CELL_BYTES
    }

    fn offset(&self, row: usize, column: usize) -> usize {
        assert!(row < self.rows && column < self.columns);
        let block_start = row / BLOCK_ROWS * BLOCK_ROWS;
        let block_rows = BLOCK_ROWS.min(self.rows - block_start);
        (block_start * self.columns + column * block_rows + row - block_start) * CELL_BYTES
    }
}

#[inline]
fn pack(line: &[f64; LINE]) -> [u8; CELL_BYTES + 2] {
    // The mantissa of 2^52 + n is n. Each residue overwrites the exponent of the one before.
    let shift = ((1 << 52) + PACKED_OFFSET) as f64;
    let mut cell = [0; CELL_BYTES + 2];
    for (lane, residue) in line.iter().enumerate() {
        cell[lane * PACKED_BYTES..][..8].copy_from_slice(&(residue + shift).to_le_bytes());
    }
    cell
}
