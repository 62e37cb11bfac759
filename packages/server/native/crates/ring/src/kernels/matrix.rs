//! A matrix of spectra in 48-bit fixed point, stored in the order in which the scan reads it.
//!
//! A tile holds the same eight evaluations of every polynomial. Inside it come blocks of rows,
//! then columns, then the block's rows. So the scan streams through memory once, while the part of
//! the query that a block needs stays in the first-level cache.

use std::collections::BTreeMap;

use memmap2::MmapMut;
use rayon::prelude::*;

use super::complex::Complex;
use super::lanes::{Lanes, PACKED_BYTES, PACKED_OFFSET, PACKED_SCALE, PACKED_SIGN};
use super::limb::LINE;
use super::{Limb, kernel};
use crate::torus::{Spectrum, Torus};

pub(super) const BLOCK_ROWS: usize = 32;
/// A line of real parts, and then their imaginary parts.
pub(super) const CELL_BYTES: usize = 2 * LINE * PACKED_BYTES;
/// Tiles in one thread's piece of work.
pub(super) const SLAB_TILES: usize = 8;
/// Unused bytes at both ends of the memory, which unpacking may read.
const MARGIN: usize = 64;

pub struct PackedMatrix {
    pub(super) shape: Shape,
    memory: MmapMut,
    /// By column and row: the positions of numbers beyond the range, and what was cut off them.
    pub(super) peaks: BTreeMap<(usize, usize), Vec<(usize, f64)>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    degree: usize,
    pub rows: usize,
    pub columns: usize,
    /// A power of two: the distance between two stored values.
    step: f64,
}

/// A polynomial that is ready to be stored.
pub struct Entry {
    row: usize,
    column: usize,
    cells: Vec<[u8; CELL_BYTES]>,
    peaks: Vec<(usize, f64)>,
}

impl Shape {
    pub fn tiles(self) -> usize {
        self.degree / (2 * LINE)
    }

    fn tile_bytes(self) -> usize {
        self.rows * self.columns * CELL_BYTES
    }

    /// Where an entry is in a tile.
    fn cell(self, row: usize, column: usize) -> usize {
        assert!(row < self.rows && column < self.columns);
        let block_start = row / BLOCK_ROWS * BLOCK_ROWS;
        let block_rows = BLOCK_ROWS.min(self.rows - block_start);
        (block_start * self.columns + column * block_rows + row - block_start) * CELL_BYTES
    }

    /// Turns what [`unpack`] gives into the number that was stored. A power of two.
    pub fn unit(self) -> f64 {
        self.step / PACKED_SCALE
    }
}

/// Zeros, for a scan to stream through.
pub(super) fn map_huge(bytes: usize) -> std::io::Result<MmapMut> {
    let memory = MmapMut::map_anon(bytes)?;
    // Only a hint: without huge pages a scan is slower, and still right.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Ok(memory)
}

impl PackedMatrix {
    /// All zeros, for polynomials with coefficients of `bits` bits.
    pub fn new(degree: usize, rows: usize, columns: usize, bits: u32) -> std::io::Result<Self> {
        assert!(rows > 0 && columns > 0);
        let memory = map_huge(Self::bytes_for(degree, rows, columns))?;
        let shape = Shape { degree, rows, columns, step: Self::step(degree, bits) };
        Ok(Self { shape, memory, peaks: BTreeMap::new() })
    }

    pub const fn bytes_for(degree: usize, rows: usize, columns: usize) -> usize {
        // The kernels trust this size, so it must not wrap round.
        let bytes =
            rows.saturating_mul(columns).saturating_mul(degree).saturating_mul(PACKED_BYTES);
        bytes.saturating_add(2 * MARGIN)
    }

    /// The range is five deviations of a random polynomial's spectrum. The worst case is twenty
    /// times that, and allowing for it would cost four bits of every number.
    fn step(degree: usize, bits: u32) -> f64 {
        (1u64 << (bits + degree.ilog2() / 2)) as f64 / PACKED_SIGN as f64
    }

    /// The variance of the error that fixed point adds to a coefficient.
    pub fn error_variance(degree: usize, bits: u32) -> f64 {
        Self::step(degree, bits).powi(2) / 12.0 / (degree / 2) as f64
    }

    pub fn entry(&self, torus: &Torus, row: usize, column: usize, coefficients: Limb) -> Entry {
        let Spectrum(mut numbers) = torus.forward(coefficients);
        let shape = self.shape;
        let (limit, offset) = ((PACKED_SIGN - 1) as f64 * shape.step, PACKED_OFFSET * shape.unit());
        kernel!(torus, {
            let (mut cells, mut peaks) = (vec![[0; CELL_BYTES]; self.tiles(torus)], Vec::new());
            if numbers.iter().fold(false, |any, number| any | (number.abs() > limit)) {
                for (position, x) in numbers.iter_mut().enumerate().filter(|(_, x)| x.abs() > limit)
                {
                    peaks.push((position, *x - limit.copysign(*x)));
                    *x = limit.copysign(*x);
                }
            }
            let (numbers, size) = (numbers.as_ptr(), torus.degree / 2);
            for (tile, cell) in cells.iter_mut().enumerate() {
                for (half, at) in [0, size].into_iter().enumerate() {
                    let mut line = [0.0; LINE];
                    for lane in (0..LINE).step_by(L::WIDTH) {
                        // SAFETY: each half of the numbers has a line for each tile.
                        unsafe {
                            let number = L::load(numbers.add(at + tile * LINE + lane));
                            number.add(L::splat(offset)).store(line.as_mut_ptr().add(lane));
                        }
                    }
                    for (lane, number) in line.into_iter().enumerate() {
                        let bytes = (number.to_bits() ^ PACKED_SIGN).to_le_bytes();
                        cell[(half * LINE + lane) * PACKED_BYTES..][..PACKED_BYTES]
                            .copy_from_slice(&bytes[..PACKED_BYTES]);
                    }
                }
            }
            Entry { row, column, cells, peaks }
        })
    }

    /// It is fastest with a column's rows side by side.
    pub fn write(&mut self, torus: &Torus, entries: Vec<Entry>) {
        let (shape, end) = (self.shape, MARGIN + self.tiles(torus) * self.shape.tile_bytes());
        let cells: Vec<_> =
            entries.iter().map(|x| (shape.cell(x.row, x.column), &x.cells[..])).collect();
        let slabs = self.memory[MARGIN..end].par_chunks_exact_mut(SLAB_TILES * shape.tile_bytes());
        slabs.enumerate().for_each(|(slab, bytes)| write_slab(torus, bytes, slab, &cells));
        for Entry { row, column, peaks, .. } in entries {
            self.peaks.remove(&(column, row));
            if !peaks.is_empty() {
                self.peaks.insert((column, row), peaks);
            }
        }
    }

    /// A polynomial's coefficients, each within a tiny error.
    pub fn read(&self, torus: &Torus, row: usize, column: usize) -> Limb {
        let cell = self.shape.cell(row, column);
        let (tiles, tile_bytes, size) =
            (self.tiles(torus), self.shape.tile_bytes(), torus.degree / 2);
        // SAFETY: `cell` is inside each tile, and the tiles give all `degree` numbers.
        let mut numbers = kernel!(torus, unsafe {
            let mut numbers = Limb::unwritten(torus.degree);
            let (to, unit) = (numbers.pointer(), L::splat(self.shape.unit()));
            let first = self.tile(0).add(cell);
            for tile in 0..tiles {
                // Every cell is two cache misses.
                let ahead = first.wrapping_add((tile + 16) * tile_bytes);
                L::prefetch(ahead);
                L::prefetch(ahead.wrapping_add(CELL_BYTES - 1));
                for lane in (0..LINE).step_by(L::WIDTH) {
                    let from = first.add(tile * tile_bytes + lane * PACKED_BYTES);
                    unpack(from).scale(unit).store(to.add(tile * LINE + lane), size);
                }
            }
            numbers
        });
        for &(position, excess) in self.peaks.get(&(column, row)).into_iter().flatten() {
            numbers[position] += excess;
        }
        torus.inverse(Spectrum(numbers))
    }

    pub(super) fn tiles(&self, torus: &Torus) -> usize {
        assert_eq!(torus.degree, self.shape.degree);
        self.shape.tiles()
    }

    pub(super) fn tile(&self, tile: usize) -> *const u8 {
        self.memory.as_ptr().wrapping_add(MARGIN + tile * self.shape.tile_bytes())
    }
}

/// One vector of a cell, whose real parts are at `from`.
/// # Safety
/// `from` must be the start of a vector in a matrix's cell, which has margins to read into.
#[inline(always)]
pub(super) unsafe fn unpack<L: Lanes>(from: *const u8) -> Complex<L> {
    Complex { re: L::load_packed(from), im: L::load_packed(from.add(CELL_BYTES / 2)) }
}

fn write_slab(
    torus: &Torus,
    bytes: &mut [u8],
    slab: usize,
    entries: &[(usize, &[[u8; CELL_BYTES]])],
) {
    kernel!(torus, {
        let tile_bytes = bytes.len() / SLAB_TILES;
        for (index, &(cell, cells)) in entries.iter().enumerate() {
            let (next_cell, _) = entries[(index + 4).min(entries.len() - 1)];
            for (tile, source) in cells[slab * SLAB_TILES..][..SLAB_TILES].iter().enumerate() {
                let ahead = bytes.as_ptr().wrapping_add(next_cell + tile * tile_bytes);
                L::prefetch(ahead);
                L::prefetch(ahead.wrapping_add(CELL_BYTES - 1));
                bytes[cell + tile * tile_bytes..][..CELL_BYTES].copy_from_slice(source);
            }
        }
    })
}
