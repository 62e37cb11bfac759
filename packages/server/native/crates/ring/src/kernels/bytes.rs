//! A matrix of signed bytes, and its product with vectors of 24-bit integers.
//!
//! Columns come in panels. Inside a panel, each 32-bit word holds four rows of one column, which is
//! what the CPU's dot products take.

use memmap2::MmapMut;
use rayon::prelude::*;

use super::lanes::Lanes;
use super::matrix::map_huge;
use super::{kernel, unrolled};
use crate::torus::Torus;

/// Columns in a panel.
pub const PANEL: usize = 64;
/// Four rows of a panel. The first is in the lowest byte of each word.
pub type Quad = [u32; PANEL];

/// Parts of a panel that are read side by side: one core gets more bandwidth from several streams.
const STREAMS: usize = 4;
/// Quads of each stream that stay in the first-level cache while all vectors use them.
const RUN: usize = 16;
/// Quads by which requests for memory lead the arithmetic, if that reads each only once.
const AHEAD: usize = 8;

/// Sums of products down some columns of a panel.
pub(super) trait ByteLanes: Lanes {
    /// Divides [`PANEL`].
    const COLUMNS: usize;
    type Sums;

    fn zero() -> Self::Sums;
    /// The scalars of four rows, in the form that `tally` wants.
    fn limbs(scalars: [u32; 4]) -> [u32; 4];
    /// # Safety
    /// `words` must point to `COLUMNS` words.
    unsafe fn tally(sums: &mut Self::Sums, words: *const u32, limbs: &[u32; 4]);
    /// Adds each sum times 2^8 to its total.
    /// # Safety
    /// `totals` must point to `COLUMNS` written numbers.
    unsafe fn finish(sums: Self::Sums, totals: *mut i32);
}

pub struct ByteMatrix {
    memory: MmapMut,
    /// In a panel.
    quads: usize,
}

impl ByteMatrix {
    /// All zeros.
    pub fn new(rows: usize, panels: usize) -> std::io::Result<Self> {
        assert!(rows > 0 && panels > 0);
        let quads = rows.div_ceil(4).next_multiple_of(STREAMS);
        let bytes = quads.saturating_mul(panels).saturating_mul(size_of::<Quad>());
        Ok(Self { memory: map_huge(bytes)?, quads })
    }

    /// It may end in a few rows more than were asked for.
    pub fn panel(&self, number: usize) -> &[Quad] {
        &bytemuck::cast_slice(&self.memory)[number * self.quads..][..self.quads]
    }

    pub fn panels_mut(&mut self) -> impl Iterator<Item = &mut [Quad]> {
        bytemuck::cast_slice_mut(&mut self.memory).chunks_exact_mut(self.quads)
    }

    /// For each vector, which has a scalar below 2^24 for each row, the sum down each column,
    /// times 2^8 and modulo 2^32. All vectors share one pass over memory.
    pub fn multiply(&self, torus: &Torus, vectors: &[&[u32]]) -> Vec<Vec<i32>> {
        let cut = |vector: &&[u32]| -> Vec<[u32; 4]> {
            let scalar = |row: usize| vector.get(row).copied().unwrap_or(0);
            let quads = (0..self.quads).map(|quad| std::array::from_fn(|at| scalar(4 * quad + at)));
            kernel!(torus, quads.map(L::limbs).collect())
        };
        let limbs: Vec<_> = vectors.iter().map(cut).collect();
        let panels = (0..self.memory.len() / size_of::<Quad>() / self.quads).into_par_iter();
        let multiply = |number| {
            let (panel, limbs) = (self.panel(number), &limbs[..]);
            kernel!(torus, {
                match limbs.len() * PANEL / L::COLUMNS {
                    1 => multiply_panel::<L, 4>(panel, limbs),
                    2 | 3 => multiply_panel::<L, 2>(panel, limbs),
                    _ => multiply_panel::<L, 1>(panel, limbs),
                }
            })
        };
        let totals: Vec<_> = panels.map(multiply).collect();
        (0..vectors.len()).map(|x| totals.iter().flat_map(|totals| totals[x]).collect()).collect()
    }
}

/// Each turn over a run asks for its share of the next one, with `REQUESTS` for each quad. A branch
/// among those would make the compiler put off the arithmetic, and spill its operands.
#[inline(always)]
fn multiply_panel<L: ByteLanes, const REQUESTS: usize>(
    panel: &[Quad],
    vectors: &[Vec<[u32; 4]>],
) -> Vec<[i32; PANEL]> {
    assert!(vectors.iter().all(|limbs| limbs.len() == panel.len()));
    let (length, strips) = (panel.len() / STREAMS, PANEL / L::COLUMNS);
    let (turns, stream_bytes) = (vectors.len() * strips, length * size_of::<Quad>());
    let (lead, pace) = (if turns == 1 { AHEAD } else { RUN }, size_of::<Quad>() / turns.max(1));
    let mut totals = vec![[0; PANEL]; vectors.len()];
    for start in (0..length).step_by(RUN) {
        let mut requested = (start + lead) * size_of::<Quad>();
        for turn in 0..turns {
            let (vector, column) = (turn / strips, turn % strips * L::COLUMNS);
            let (mut sums, limbs) = (L::zero(), vectors[vector].as_ptr());
            for step in start..length.min(start + RUN) {
                // At its end, a stream goes on in the next panel.
                let skip = if requested < stream_bytes { 0 } else { (STREAMS - 1) * stream_bytes };
                let next = panel.as_ptr().cast::<u8>().wrapping_add(requested + skip);
                requested += pace;
                unrolled!(for stream in [0, 1, 2, 3] {
                    let quad = stream * length + step;
                    for line in 0..REQUESTS {
                        L::prefetch(next.wrapping_add(stream * stream_bytes + 64 * line));
                    }
                    // SAFETY: the quad is in the panel, and has limbs. The strip is in the quad.
                    unsafe {
                        let words = panel.as_ptr().add(quad).cast::<u32>().add(column);
                        L::tally(&mut sums, words, &*limbs.add(quad));
                    }
                });
            }
            // SAFETY: the strip is in the panel.
            unsafe { L::finish(sums, totals[vector][column..].as_mut_ptr()) };
        }
    }
    totals
}

impl Torus {
    /// Runs plain loops compiled for this torus's instruction set. They must be inlined in `job`.
    #[inline(always)]
    pub fn vectorized<T>(&self, job: impl FnOnce() -> T) -> T {
        kernel!(self, job())
    }
}
