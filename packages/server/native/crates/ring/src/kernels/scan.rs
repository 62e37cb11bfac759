//! The product of vectors of ciphertexts with a packed matrix: the bucket engine's inner loop.

use rayon::prelude::*;

use super::lanes::{Constants, Lanes, PACKED_BYTES};
use super::limb::LINE;
use super::matrix::{BLOCK_ROWS, CELL_BYTES, SLAB_TILES};
use super::{Limb, PackedMatrix, kernel};
use crate::Prime;

/// How far ahead of the scan memory is requested.
const PREFETCH_BYTES: usize = 2048;
/// One tile's residues of one ciphertext.
const PAIR: usize = 2 * LINE;

/// The limbs that threads fill, each its own tiles.
struct Outputs(Vec<*mut f64>);
// SAFETY: no two threads write the same tile.
unsafe impl Sync for Outputs {}

impl PackedMatrix {
    /// For each vector, which has a pair of limbs for each row, the sum down each column. All
    /// vectors share one pass over memory.
    pub fn scan(&self, prime: &Prime, vectors: &[&[[Limb; 2]]]) -> Vec<Vec<[Limb; 2]>> {
        assert!(prime.modulus.bits() as usize <= 8 * PACKED_BYTES && prime.degree == self.degree);
        assert!(vectors.iter().all(|vector| vector.len() == self.rows));
        assert!(vectors.iter().copied().flatten().flatten().all(|limb| limb.len() == self.degree));
        if vectors.is_empty() {
            return Vec::new();
        }
        // SAFETY: the slabs cover every tile of every output, and the lengths are checked above.
        unsafe {
            let pair = |_| [Limb::unwritten(self.degree), Limb::unwritten(self.degree)];
            let mut sums: Vec<Vec<_>> =
                vectors.iter().map(|_| (0..self.columns).map(pair).collect()).collect();
            let outputs = Outputs(sums.iter_mut().flatten().flatten().map(Limb::pointer).collect());
            (0..self.degree / LINE / SLAB_TILES)
                .into_par_iter()
                .for_each(|slab| scan_slab(prime, self, vectors, slab, &outputs));
            sums
        }
    }
}

kernel! {
    unsafe fn scan_slab<L>(
        prime: &Prime,
        matrix: &PackedMatrix,
        vectors: &[&[[Limb; 2]]],
        slab: usize,
        outputs: &Outputs,
    ) {
        let constants = prime.constants.splat::<L>();
        let (rows, columns, count) = (matrix.rows, matrix.columns, vectors.len());
        let first = slab * SLAB_TILES * LINE;

        // Operands by tile, vector, row and part. The spare line keeps tiles off one cache set.
        let operands_per_tile = count * rows * PAIR + LINE;
        let mut operands = Limb::unwritten(SLAB_TILES * operands_per_tile);
        for (index, limb) in vectors.iter().copied().flatten().flatten().enumerate() {
            for at in (0..SLAB_TILES * LINE).step_by(L::WIDTH) {
                let to = at / LINE * operands_per_tile + index * LINE + at % LINE;
                let operand = L::load(limb.as_ptr().add(first + at)).scan_operand(&constants);
                operand.store(operands.pointer().add(to));
            }
        }

        // Totals by tile, column, vector and part.
        let totals_per_tile = columns * count * PAIR + LINE;
        let mut totals = Limb::zero(SLAB_TILES * totals_per_tile);
        let mut unpacked = Limb::unwritten(BLOCK_ROWS * LINE);
        for tile in 0..SLAB_TILES {
            let mut cells = matrix.tile(slab * SLAB_TILES + tile);
            for block in (0..rows).step_by(BLOCK_ROWS) {
                let height = BLOCK_ROWS.min(rows - block);
                let operands = operands.pointer().add(tile * operands_per_tile + block * PAIR);
                let mut totals = totals.pointer().add(tile * totals_per_tile);
                for _ in 0..columns {
                    let strip = Strip { cells, unpacked: unpacked.pointer(), height };
                    for vector in 0..count {
                        let operands = operands.add(vector * rows * PAIR);
                        match vector {
                            0 => strip.add::<L, true>(operands, totals, &constants),
                            _ => strip.add::<L, false>(operands, totals, &constants),
                        }
                        totals = totals.add(PAIR);
                    }
                    cells = cells.add(height * CELL_BYTES);
                }
            }
        }

        for (index, output) in outputs.0.iter().enumerate() {
            let (vector, column, part) = (index / 2 / columns, index / 2 % columns, index % 2);
            for tile in 0..SLAB_TILES {
                let from = tile * totals_per_tile + (column * count + vector) * PAIR + part * LINE;
                output.add(first + tile * LINE).copy_from_nonoverlapping(totals.pointer().add(from), LINE);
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
    unsafe fn add<L: Lanes, const UNPACK: bool>(
        &self,
        operands: *const f64,
        totals: *mut f64,
        constants: &Constants<L>,
    ) {
        let vectors_per_line = LINE / L::WIDTH;
        let mut sums = [[L::scan_start(constants); 2]; LINE / 2];
        unsafe {
            for row in 0..self.height {
                let cell = self.cells.add(row * CELL_BYTES);
                if UNPACK {
                    L::prefetch(cell.wrapping_add(PREFETCH_BYTES));
                }
                for (vector, sums) in sums[..vectors_per_line].iter_mut().enumerate() {
                    let lane = vector * L::WIDTH;
                    let saved = self.unpacked.add(row * LINE + lane);
                    let entry = if UNPACK {
                        let entry = L::scan_unpack(cell.add(lane * PACKED_BYTES), constants);
                        entry.store(saved);
                        entry
                    } else {
                        L::load(saved)
                    };
                    for (part, sum) in sums.iter_mut().enumerate() {
                        let operand = L::load(operands.add(row * PAIR + part * LINE + lane));
                        *sum = L::scan_add(*sum, entry, operand);
                    }
                }
            }
            for (vector, sums) in sums[..vectors_per_line].iter().enumerate() {
                for (part, &sum) in sums.iter().enumerate() {
                    let total = totals.add(part * LINE + vector * L::WIDTH);
                    L::scan_reduce(sum, L::load(total), constants).store(total);
                }
            }
        }
    }
}
