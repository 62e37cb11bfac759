//! The product of vectors of ciphertexts with a packed matrix: the bucket engine's inner loop.

use rayon::prelude::*;

use super::complex::Complex;
use super::lanes::{Lanes, PACKED_BYTES};
use super::limb::LINE;
use super::matrix::{BLOCK_ROWS, CELL_BYTES, SLAB_TILES, Shape, unpack};
use super::{Limb, PackedMatrix, for_each_vector, kernel, unrolled};
use crate::torus::{Spectrum, Torus};

/// Columns that are read side by side, each from its own part of a block: one core gets more
/// bandwidth from several streams than from one.
const STREAMS: usize = 4;
/// Bytes by which requests for memory lead the arithmetic.
const AHEAD: usize = 2048;
const LINE_BYTES: usize = LINE * size_of::<f64>();
/// One tile's numbers of one ciphertext: real and imaginary parts, for c0 and for c1.
const OPERAND: usize = 4 * LINE;

/// The spectra that threads fill, each its own slabs, by matrix, vector, column and part.
struct Outputs(Vec<*mut f64>);
// SAFETY: no two threads write the same slab.
unsafe impl Sync for Outputs {}

impl PackedMatrix {
    /// For each vector, which has a pair of spectra for each row, the sum down each column of these
    /// matrices, side by side. They have one shape. All vectors share one pass over memory.
    pub fn scan(
        torus: &Torus,
        matrices: &[&Self],
        vectors: &[&[[Spectrum; 2]]],
    ) -> Vec<Vec<[Spectrum; 2]>> {
        let (shape @ Shape { rows, columns, .. }, degree) = (matrices[0].shape, torus.degree);
        assert!(matrices.iter().all(|matrix| matrix.shape == shape));
        if vectors.is_empty() {
            return Vec::new();
        }
        assert!(vectors.iter().all(|vector| vector.len() == rows));
        let inputs: Vec<&[f64]> =
            vectors.iter().copied().flatten().flatten().map(|x| &x.0[..degree]).collect();
        // SAFETY: the lengths are checked, a slab has one thread, and the slabs cover the outputs.
        let mut sums: Vec<Vec<_>> = unsafe {
            let pair = |_| [(); 2].map(|()| Spectrum(Limb::unwritten(degree)));
            let mut sums: Vec<Vec<_>> =
                vectors.iter().map(|_| (0..matrices.len() * columns).map(pair).collect()).collect();
            let mut outputs = Outputs(Vec::new());
            for matrix in 0..matrices.len() {
                let own = sums.iter_mut().flat_map(|x| &mut x[matrix * columns..][..columns]);
                outputs.0.extend(own.flatten().map(|x| x.0.pointer()));
            }
            let slabs = (0..matrices[0].tiles(torus) / SLAB_TILES).into_par_iter();
            slabs.for_each(|slab| scan_slab(torus, matrices, slab, &inputs, &outputs));
            sums
        };
        for (vector, sums) in vectors.iter().zip(&mut sums) {
            for (matrix, sums) in matrices.iter().zip(sums.chunks_mut(columns)) {
                for (&(column, row), peaks) in &matrix.peaks {
                    for (sum, operand) in sums[column].iter_mut().zip(&vector[row]) {
                        add_peaks(&mut sum.0, &operand.0, peaks);
                    }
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

/// # Safety
/// The matrices must have one shape, with this slab and the torus's degree. For each vector there
/// must be two inputs a row and two outputs a column, all of that degree. No other thread may use
/// this slab of the outputs.
unsafe fn scan_slab(
    torus: &Torus,
    matrices: &[&PackedMatrix],
    slab: usize,
    inputs: &[&[f64]],
    outputs: &Outputs,
) {
    let (unit, each) = (matrices[0].shape.unit(), outputs.0.len() / matrices.len());
    kernel!(torus, {
        let (size, start) = (torus.degree / 2, slab * SLAB_TILES * LINE);
        // Both by tile and then by spectrum. The spare line keeps tiles off one cache set.
        let [operands_per_tile, totals_per_tile] = [inputs.len(), each].map(|n| (2 * n + 1) * LINE);
        let mut operands = Limb::unwritten(SLAB_TILES * operands_per_tile);
        let mut totals = Limb::zero(SLAB_TILES * totals_per_tile);
        for (index, input) in inputs.iter().enumerate() {
            let ahead = inputs[(index + 4) % inputs.len()].as_ptr();
            for at in (0..SLAB_TILES * LINE).step_by(L::WIDTH) {
                Complex::<L>::prefetch(ahead.add(start + at), size);
                let to = operands.pointer().add(at / LINE * operands_per_tile + 2 * index * LINE);
                let numbers = Complex::load(input.as_ptr().add(start + at), size);
                numbers.scale(L::splat(unit)).store(to.add(at % LINE), LINE);
            }
        }
        for (matrix, outputs) in matrices.iter().zip(outputs.0.chunks(each)) {
            totals.fill(0.0);
            for tile in 0..SLAB_TILES {
                scan_tile::<L>(
                    matrix.shape,
                    matrix.tile(slab * SLAB_TILES + tile),
                    inputs.len() / (2 * matrix.shape.rows),
                    operands.pointer().add(tile * operands_per_tile),
                    totals.pointer().add(tile * totals_per_tile),
                );
            }
            for (index, output) in outputs.iter().enumerate() {
                let ahead = outputs[(index + 4) % each];
                for at in (0..SLAB_TILES * LINE).step_by(L::WIDTH) {
                    Complex::<L>::prefetch(ahead.add(start + at), size);
                    let from = totals.pointer().add(at / LINE * totals_per_tile + 2 * index * LINE);
                    let total = Complex::<L>::load(from.add(at % LINE), LINE);
                    total.store(output.add(start + at), size);
                }
            }
        }
    })
}

/// # Safety
/// `tile` must be a tile of this shape. For each vector, `operands` must hold an operand for each
/// row, and `totals` one for each column.
#[inline(always)]
unsafe fn scan_tile<L: Lanes>(
    shape: Shape,
    tile: *const u8,
    vectors: usize,
    operands: *const f64,
    totals: *mut f64,
) {
    let Shape { rows, columns, .. } = shape;
    let per_stream = columns / STREAMS;
    for first_row in (0..rows).step_by(BLOCK_ROWS) {
        let height = BLOCK_ROWS.min(rows - first_row);
        let (block, strip_bytes) =
            (tile.wrapping_add(first_row * columns * CELL_BYTES), height * CELL_BYTES);
        let strips = |vector: usize, column: usize| Strips {
            cells: block.wrapping_add(column * strip_bytes),
            operands: operands.wrapping_add((vector * rows + first_row) * OPERAND),
            totals: totals.wrapping_add((vector * columns + column) * OPERAND),
            height,
            columns_apart: per_stream,
        };
        // Only AVX-512 has the registers to share one operand between all streams.
        let is_shared = L::WIDTH == LINE;
        let turns = if is_shared { vectors } else { vectors * STREAMS };
        let mut requests = Requests::new(block, per_stream * strip_bytes, strip_bytes, turns);
        for column in 0..per_stream {
            for vector in 0..vectors {
                if is_shared {
                    strips(vector, column).add::<L, STREAMS>(&mut requests);
                    continue;
                }
                for stream in 0..STREAMS {
                    let strip = strips(vector, column + stream * per_stream);
                    strip.add::<L, 1>(&mut requests);
                }
            }
        }
        for column in STREAMS * per_stream..columns {
            let mut requests = Requests::new(strips(0, column).cells, 0, strip_bytes, vectors);
            for vector in 0..vectors {
                strips(vector, column).add::<L, 1>(&mut requests);
            }
        }
    }
}

/// Keeps the requests for memory in step with the arithmetic.
struct Requests {
    position: *const u8,
    /// From one stream to the next.
    gap: usize,
    /// For each two rows, each stream gets so many requests, so many bytes apart.
    count: usize,
    step: usize,
}

impl Requests {
    /// The arithmetic goes down each set of strips `turns` times. The first turn reads a whole
    /// strip, so more turns need a longer lead.
    #[inline(always)]
    fn new(start: *const u8, gap: usize, strip_bytes: usize, turns: usize) -> Self {
        let position = start.wrapping_add((AHEAD + (turns - 1) * strip_bytes) / turns);
        let count = (2 * CELL_BYTES).div_ceil(turns * LINE_BYTES);
        Self { position, gap, count, step: 2 * CELL_BYTES / (turns * count) }
    }

    #[inline(always)]
    fn advance<L: Lanes>(&mut self) {
        unrolled!(for request in [0, 1, 2] {
            if request < self.count {
                unrolled!(for stream in [0, 1, 2, 3] {
                    L::prefetch(self.position.wrapping_add(stream * self.gap));
                });
                self.position = self.position.wrapping_add(self.step);
            }
        });
    }
}

/// Some columns of one block, with one vector's operands for its rows.
struct Strips {
    cells: *const u8,
    operands: *const f64,
    totals: *mut f64,
    height: usize,
    columns_apart: usize,
}

/// By vector of a line, and by part.
type Sums<L> = [[Complex<L>; 2]; LINE / 2];

impl Strips {
    /// Adds the sum down each of `COLUMNS` columns to its total.
    /// # Safety
    /// For each of those columns, `cells` must hold `height` cells and `totals` one operand.
    /// `operands` must hold `height`.
    #[inline(always)]
    unsafe fn add<L: Lanes, const COLUMNS: usize>(&self, requests: &mut Requests) {
        let mut sums = [[[Complex::<L>::splat([0.0; 2]); 2]; LINE / 2]; COLUMNS];
        for pair in 0..self.height / 2 {
            requests.advance::<L>();
            self.add_row(&mut sums, 2 * pair);
            self.add_row(&mut sums, 2 * pair + 1);
        }
        if self.height % 2 == 1 {
            self.add_row(&mut sums, self.height - 1);
        }
        unrolled!(for column in [0, 1, 2, 3] {
            if column < COLUMNS {
                let totals = self.totals.add(column * self.columns_apart * OPERAND);
                for_each_vector!(i, lane, {
                    unrolled!(for part in [0, 1] {
                        let total = totals.add(2 * part * LINE + lane);
                        sums[column][i][part].add(Complex::load(total, LINE)).store(total, LINE);
                    });
                });
            }
        });
    }

    /// # Safety
    /// As for `add`, with a column for each of `sums`, and `row` below `height`.
    #[inline(always)]
    unsafe fn add_row<L: Lanes>(&self, sums: &mut [Sums<L>], row: usize) {
        for_each_vector!(i, lane, {
            let operand = self.operands.wrapping_add(row * OPERAND + lane);
            let operand =
                [Complex::load(operand, LINE), Complex::load(operand.add(2 * LINE), LINE)];
            unrolled!(for column in [0, 1, 2, 3] {
                if let Some(sums) = sums.get_mut(column) {
                    let cell = (column * self.columns_apart * self.height + row) * CELL_BYTES;
                    let entry = unpack::<L>(self.cells.add(cell + lane * PACKED_BYTES));
                    unrolled!(for part in [0, 1] {
                        sums[i][part] = operand[part].mul_add(entry, sums[i][part]);
                    });
                }
            });
        });
    }
}
