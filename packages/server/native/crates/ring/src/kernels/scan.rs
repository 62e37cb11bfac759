//! The product of vectors of ciphertexts with a packed matrix: the bucket engine's inner loop.
//!
//! It takes rows in pairs, with Winograd's identity, which halves the multiplications:
//!
//! ```text
//! x0 y0 + x1 y1 = (x0 + y1)(x1 + y0) - x0 x1 - y0 y1
//! ```
//!
//! The matrix keeps each column's sum of x0 x1. A column of zeros gives the sum of y0 y1.

use rayon::prelude::*;

use super::lanes::{Constants, ENTRY_OFFSET, Lanes, PACKED_BYTES, Sum};
use super::limb::LINE;
use super::matrix::{BLOCK_ROWS, CELL_BYTES, Dimensions, MARGIN, SLAB, SLAB_TILES};
use super::{Limb, PackedMatrix, kernel};
use crate::Prime;

/// While the scan is in one window of memory it requests the next, as four streams: one core gets
/// more bandwidth from several than from one.
const WINDOW_BYTES: usize = 1 << 16;
const STREAMS: usize = 4;
/// One tile's residues of one ciphertext.
const BOTH: usize = 2 * LINE;
static ZERO_STRIP: [u8; BLOCK_ROWS * CELL_BYTES + 2 * MARGIN] = [0; _];

/// The limbs that threads fill, each its own slabs, by vector, column and part.
struct Outputs(Vec<*mut f64>);
// SAFETY: no two threads write the same slab.
unsafe impl Sync for Outputs {}

impl PackedMatrix {
    /// For each vector, which has a pair of limbs for each row, the sum down each column. All
    /// vectors share one pass over memory.
    pub fn scan(&self, prime: &Prime, vectors: &[&[[Limb; 2]]]) -> Vec<Vec<[Limb; 2]>> {
        let Dimensions { rows, columns } = self.dimensions;
        self.check(prime);
        assert!(vectors.iter().all(|vector| vector.len() == rows));
        let zero = [Limb::zero(self.degree), Limb::zero(self.degree)];
        let padded =
            vectors.iter().flat_map(|vector| vector.iter().chain([&zero]).take(rows + rows % 2));
        let inputs: Vec<&[f64]> = padded.flatten().map(|limb| &limb[..self.degree]).collect();
        // SAFETY: the slabs cover every residue of every output, and the lengths are checked above.
        unsafe {
            let pair = |_| [Limb::unwritten(self.degree), Limb::unwritten(self.degree)];
            let mut sums: Vec<Vec<_>> =
                vectors.iter().map(|_| (0..columns).map(pair).collect()).collect();
            let outputs = Outputs(sums.iter_mut().flatten().flatten().map(Limb::pointer).collect());
            let slabs = (0..self.degree / SLAB).into_par_iter();
            slabs.for_each(|slab| scan_slab(prime, self, &inputs, slab, &outputs));
            sums
        }
    }
}

kernel! {
    unsafe fn scan_slab<L>(
        prime: &Prime,
        matrix: &PackedMatrix,
        inputs: &[&[f64]],
        slab: usize,
        outputs: &Outputs,
    ) {
        let constants = prime.constants.splat::<L>();
        let Dimensions { rows, columns } = matrix.dimensions;
        let vectors = outputs.0.len() / (2 * columns);

        // Operands by tile, vector, row and part. The spare line keeps tiles off one cache set.
        let operands_per_tile = (inputs.len() + 1) * LINE;
        let mut operands = Limb::unwritten(SLAB_TILES * operands_per_tile);
        for (index, limb) in inputs.iter().enumerate() {
            let ahead = inputs[(index + 4) % inputs.len()];
            for at in (0..SLAB).step_by(L::WIDTH) {
                L::prefetch(ahead.as_ptr().add(slab * SLAB + at).cast());
                let operand = L::load(limb.as_ptr().add(slab * SLAB + at)).scan_operand(&constants);
                let to = at / LINE * operands_per_tile + index * LINE + at % LINE;
                operand.store(operands.pointer().add(to));
            }
        }

        // Totals by tile, column, vector and part. The last column is the one of zeros.
        let totals_per_tile = (columns + 1) * vectors * BOTH + LINE;
        let mut totals = Limb::zero(SLAB_TILES * totals_per_tile);
        let mut unpacked = Limb::unwritten(BLOCK_ROWS * LINE);
        let mut cells = matrix.slab(slab).add(MARGIN);
        for tile in 0..SLAB_TILES {
            for block in (0..rows).step_by(BLOCK_ROWS) {
                let height = BLOCK_ROWS.min(rows - block);
                let operands = operands.pointer().add(tile * operands_per_tile + block * BOTH);
                let mut totals = totals.pointer().add(tile * totals_per_tile);
                for column in 0..=columns {
                    let mut strip = Strip { cells, unpacked: unpacked.pointer(), height };
                    if column < columns {
                        cells = cells.add(height * CELL_BYTES);
                    } else {
                        strip.cells = ZERO_STRIP.as_ptr().add(MARGIN);
                    }
                    for vector in 0..vectors {
                        let operands = operands.add(vector * (rows + rows % 2) * BOTH);
                        match (vector, vectors) {
                            (0, 1) => strip.add::<L, true, false>(operands, totals, &constants),
                            (0, _) => strip.add::<L, true, true>(operands, totals, &constants),
                            _ => strip.add::<L, false, false>(operands, totals, &constants),
                        }
                        totals = totals.add(BOTH);
                    }
                }
            }
        }

        for (index, output) in outputs.0.iter().enumerate() {
            let (vector, column, part) = (index / 2 / columns, index / 2 % columns, index % 2);
            let products = matrix.slab(slab).add(matrix.dimensions.pair_products(column)).cast::<f64>();
            let ahead = outputs.0[(index + 4) % outputs.0.len()];
            let first = totals.pointer().add(vector * BOTH + part * LINE);
            for at in (0..SLAB).step_by(L::WIDTH) {
                L::prefetch(ahead.add(slab * SLAB + at).cast());
                let first = first.add(at / LINE * totals_per_tile + at % LINE);
                let excess = L::load(first.add(columns * vectors * BOTH)).reduce(&constants);
                let excess = excess.add(L::load(products.add(at)));
                let sum = L::load(first.add(column * vectors * BOTH)).sub(excess);
                sum.reduce(&constants).store(output.add(slab * SLAB + at));
            }
        }
    }
}

/// One column of one block of rows.
struct Strip {
    cells: *const u8,
    /// The first vector leaves the unpacked cells here for the others.
    unpacked: *mut f64,
    height: usize,
}

impl Strip {
    #[inline(always)]
    unsafe fn add<L: Lanes, const UNPACK: bool, const SAVE: bool>(
        &self,
        operands: *const f64,
        totals: *mut f64,
        constants: &Constants<L>,
    ) {
        let mut sums = [[L::scan_start(constants); 2]; LINE / 2];
        let sums = &mut sums[..LINE / L::WIDTH];
        unsafe {
            for pair in 0..self.height / 2 {
                self.add_pair::<L, UNPACK, SAVE>(2 * pair, true, operands, sums);
            }
            if self.height % 2 == 1 {
                self.add_pair::<L, UNPACK, SAVE>(self.height - 1, false, operands, sums);
            }
            for (vector, sums) in sums.iter().enumerate() {
                for (part, &sum) in sums.iter().enumerate() {
                    let total = totals.add(part * LINE + vector * L::WIDTH);
                    L::scan_finish(sum, L::load(total), constants).store(total);
                }
            }
        }
    }

    /// A row without a partner is paired with zeros.
    #[inline(always)]
    unsafe fn add_pair<L: Lanes, const UNPACK: bool, const SAVE: bool>(
        &self,
        row: usize,
        has_partner: bool,
        operands: *const f64,
        sums: &mut [[Sum<L>; 2]],
    ) {
        unsafe {
            if UNPACK {
                // Each pair of rows serves two of the streams.
                let (start, stream_bytes) = (self.cells.addr(), WINDOW_BYTES / STREAMS);
                let next_window = (start / WINDOW_BYTES + 1) * WINDOW_BYTES;
                let progress = start % WINDOW_BYTES / STREAMS + row * (CELL_BYTES / STREAMS);
                let ahead = self.cells.with_addr(next_window + progress + (row & 2) * stream_bytes);
                L::prefetch(ahead);
                L::prefetch(ahead.wrapping_add(stream_bytes));
            }
            for (vector, sums) in sums.iter_mut().enumerate() {
                let lane = vector * L::WIDTH;
                let mut entries =
                    [self.entries::<L, UNPACK, SAVE>(row, lane), L::splat(ENTRY_OFFSET)];
                if has_partner {
                    entries[1] = self.entries::<L, UNPACK, SAVE>(row + 1, lane);
                }
                for (part, sum) in sums.iter_mut().enumerate() {
                    let own = operands.add(row * BOTH + part * LINE + lane);
                    *sum = L::scan_add(*sum, entries, [L::load(own.add(BOTH)), L::load(own)]);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn entries<L: Lanes, const UNPACK: bool, const SAVE: bool>(
        &self,
        row: usize,
        lane: usize,
    ) -> L {
        unsafe {
            let saved = self.unpacked.add(row * LINE + lane);
            if !UNPACK {
                return L::load(saved);
            }
            let entries = L::scan_entries(self.cells.add(row * CELL_BYTES + lane * PACKED_BYTES));
            if SAVE {
                entries.store(saved);
            }
            entries
        }
    }
}
