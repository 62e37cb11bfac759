//! The product of vectors of ciphertexts with a packed matrix: the bucket engine's inner loop.

use rayon::prelude::*;

use super::complex::Complex;
use super::lanes::{Lanes, PACKED_BYTES};
use super::limb::LINE;
use super::matrix::{BLOCK_ROWS, CELL_BYTES, SLAB_TILES, Shape, unpack};
use super::{Limb, PackedMatrix, for_each_vector, kernel, unrolled};
use crate::torus::{Spectrum, Torus};

/// Columns of a block that every vector takes in turn, while they are in the second-level cache.
const CHUNK_COLUMNS: usize = 16;
/// While the scan is in one window of memory it requests the next, as four streams: one core gets
/// more bandwidth from several than from one.
const WINDOW_BYTES: usize = 1 << 16;
const STREAM_BYTES: usize = WINDOW_BYTES / 4;
/// Streams that are out of step use different cache sets.
const STREAM_SKEW: usize = 17 * 64;
/// One tile's numbers of one ciphertext: real and imaginary parts, for c0 and for c1.
const OPERAND: usize = 4 * LINE;

/// The spectra that threads fill, each its own slabs, by vector, column and part.
struct Outputs(Vec<*mut f64>);
// SAFETY: no two threads write the same slab.
unsafe impl Sync for Outputs {}

impl PackedMatrix {
    /// For each vector, which has a pair of spectra for each row, the sum down each column. All
    /// vectors share one pass over memory.
    pub fn scan(&self, torus: &Torus, vectors: &[&[[Spectrum; 2]]]) -> Vec<Vec<[Spectrum; 2]>> {
        let (Shape { rows, columns, .. }, degree) = (self.shape, torus.degree);
        if vectors.is_empty() {
            return Vec::new();
        }
        assert!(vectors.iter().all(|vector| vector.len() == rows));
        let inputs: Vec<&[f64]> =
            vectors.iter().copied().flatten().flatten().map(|x| &x.0[..degree]).collect();
        // SAFETY: the slabs cover every number of every output, and the lengths are checked above.
        let mut sums: Vec<Vec<_>> = unsafe {
            let pair = |_| [(); 2].map(|()| Spectrum(Limb::unwritten(degree)));
            let mut sums: Vec<Vec<_>> =
                vectors.iter().map(|_| (0..columns).map(pair).collect()).collect();
            let outputs = sums.iter_mut().flatten().flatten().map(|x| x.0.pointer());
            let outputs = Outputs(outputs.collect());
            let slabs = (0..self.tiles(torus) / SLAB_TILES).into_par_iter();
            slabs.for_each(|slab| scan_slab(torus, self, slab, &inputs, &outputs));
            sums
        };
        for (vector, sums) in vectors.iter().zip(&mut sums) {
            for (&(column, row), peaks) in &self.peaks {
                for (sum, operand) in sums[column].iter_mut().zip(&vector[row]) {
                    add_peaks(&mut sum.0, &operand.0, peaks);
                }
            }
        }
        sums
    }
}

fn add_peaks(sum: &mut [f64], operand: &[f64], peaks: &[(usize, f64)]) {
    let size = sum.len() / 2;
    for &(position, excess) in peaks {
        // In the upper half the excess is imaginary, and i * i = -1.
        let (re, sign) = if position < size { (position, 1.0) } else { (position - size, -1.0) };
        sum[position] += excess * operand[re];
        sum[position ^ size] += sign * excess * operand[re + size];
    }
}

kernel! {
    unsafe fn scan_slab<L>(
        torus: &Torus,
        matrix: &PackedMatrix,
        slab: usize,
        inputs: &[&[f64]],
        outputs: &Outputs,
    ) {
        let (size, start) = (torus.degree / 2, slab * SLAB_TILES * LINE);
        // Both by tile and then by spectrum. The spare line keeps tiles off one cache set.
        let [operands_per_tile, totals_per_tile] = [inputs.len(), outputs.0.len()].map(|n| (2 * n + 1) * LINE);
        let mut operands = Limb::unwritten(SLAB_TILES * operands_per_tile);
        let mut totals = Limb::zero(SLAB_TILES * totals_per_tile);
        for (index, input) in inputs.iter().enumerate() {
            let ahead = inputs[(index + 4) % inputs.len()].as_ptr();
            for at in (0..SLAB_TILES * LINE).step_by(L::WIDTH) {
                Complex::<L>::prefetch(ahead.add(start + at), size);
                let to = operands.pointer().add(at / LINE * operands_per_tile + 2 * index * LINE);
                Complex::<L>::load(input.as_ptr().add(start + at), size).store(to.add(at % LINE), LINE);
            }
        }
        for tile in 0..SLAB_TILES {
            scan_tile::<L>(
                matrix.shape,
                matrix.tile(slab * SLAB_TILES + tile),
                inputs.len() / (2 * matrix.shape.rows),
                operands.pointer().add(tile * operands_per_tile),
                totals.pointer().add(tile * totals_per_tile),
            );
        }
        for (index, output) in outputs.0.iter().enumerate() {
            let ahead = outputs.0[(index + 4) % outputs.0.len()];
            for at in (0..SLAB_TILES * LINE).step_by(L::WIDTH) {
                Complex::<L>::prefetch(ahead.add(start + at), size);
                let from = totals.pointer().add(at / LINE * totals_per_tile + 2 * index * LINE);
                Complex::<L>::load(from.add(at % LINE), LINE).store(output.add(start + at), size);
            }
        }
    }
}

#[inline(always)]
unsafe fn scan_tile<L: Lanes>(
    shape: Shape,
    mut chunk: *const u8,
    vectors: usize,
    operands: *const f64,
    totals: *mut f64,
) {
    let (Shape { rows, columns, .. }, offset) = (shape, L::splat(shape.offset()));
    for block in (0..rows).step_by(BLOCK_ROWS) {
        let height = BLOCK_ROWS.min(rows - block);
        for first in (0..columns).step_by(CHUNK_COLUMNS) {
            let (width, strip_bytes) = (CHUNK_COLUMNS.min(columns - first), height * CELL_BYTES);
            // The first vector reads the whole chunk, so requests must be that far ahead of it.
            let position = chunk.wrapping_add(width * strip_bytes * (vectors - 1) / vectors);
            let mut requests = Requests { position, step: 2 * CELL_BYTES / vectors };
            for vector in 0..vectors {
                for column in 0..width {
                    unsafe {
                        let cells = chunk.add(column * strip_bytes);
                        let operands = operands.add((vector * rows + block) * OPERAND);
                        let totals = totals.add((vector * columns + first + column) * OPERAND);
                        strip(cells, height, operands, totals, offset, &mut requests);
                    }
                }
            }
            chunk = chunk.wrapping_add(width * strip_bytes);
        }
    }
}

/// Keeps the requests for memory in step with the arithmetic.
struct Requests {
    position: *const u8,
    /// Bytes for each two rows of a strip.
    step: usize,
}

impl Requests {
    #[inline(always)]
    fn advance<L: Lanes>(&mut self) {
        let window = self.position.map_addr(|at| (at | (WINDOW_BYTES - 1)) + 1);
        unrolled!(for stream in [0, 1, 2, 3] {
            let progress = (self.position.addr() / 4 + stream * STREAM_SKEW) % STREAM_BYTES;
            L::prefetch(window.wrapping_add(stream * STREAM_BYTES + progress));
        });
        self.position = self.position.wrapping_add(self.step);
    }
}

/// Adds the sums down one column of one block to its totals.
#[inline(always)]
unsafe fn strip<L: Lanes>(
    cells: *const u8,
    height: usize,
    operands: *const f64,
    totals: *mut f64,
    offset: L,
    requests: &mut Requests,
) {
    let mut sums = [[Complex::<L>::splat([0.0; 2]); 2]; LINE / 2];
    unsafe {
        for pair in 0..height / 2 {
            requests.advance::<L>();
            add_row(&mut sums, cells, operands, 2 * pair, offset);
            // Where one vector is a whole line, a second sum hides the multiplier's latency.
            add_row(&mut sums[L::WIDTH / LINE..], cells, operands, 2 * pair + 1, offset);
        }
        if height % 2 == 1 {
            add_row(&mut sums, cells, operands, height - 1, offset);
        }
        unrolled!(for i in [0, 1, 2, 3] {
            if i < (LINE / L::WIDTH).max(2) {
                unrolled!(for part in [0, 1] {
                    let total = totals.add(2 * part * LINE + i * L::WIDTH % LINE);
                    sums[i][part].add(Complex::load(total, LINE)).store(total, LINE);
                });
            }
        });
    }
}

#[inline(always)]
unsafe fn add_row<L: Lanes>(
    sums: &mut [[Complex<L>; 2]],
    cells: *const u8,
    operands: *const f64,
    row: usize,
    offset: L,
) {
    for_each_vector!(i, lane, {
        let entry = unsafe { unpack(cells.add(row * CELL_BYTES + lane * PACKED_BYTES), offset) };
        unrolled!(for part in [0, 1] {
            let operand = operands.wrapping_add(row * OPERAND + 2 * part * LINE + lane);
            sums[i][part] = unsafe { Complex::load(operand, LINE) }.mul_add(entry, sums[i][part]);
        });
    });
}
