//! The negacyclic NTT, in SEAL's order: Cooley-Tukey forwards and Gentleman-Sande back.
//!
//! A pass does two stages on four vectors. A third would make a chain of dependent operations too
//! long for the CPU to overlap with the next. The tail does the stages inside one vector.

use super::lanes::{Constants, Factor, Lanes};
use super::ntt_tables::Direction;
use super::{Limb, kernel, unrolled};
use crate::Prime;

/// Residues that are finished together, while they are in the first-level cache.
const PART: usize = 1024;

impl Prime {
    /// From coefficients, which may be centred residues of any prime, to evaluations.
    pub fn forward(&self, mut limb: Limb) -> Limb {
        assert_eq!(limb.len(), self.degree);
        let pointer = limb.pointer();
        // SAFETY: the limb holds `degree` residues.
        unsafe { forward(self, pointer, pointer) };
        limb
    }

    /// Like [`Prime::forward`], into a new limb.
    pub fn forward_from(&self, coefficients: &[f64]) -> Limb {
        assert_eq!(coefficients.len(), self.degree);
        // SAFETY: both hold `degree` residues, and the first pass writes all of the target's.
        unsafe {
            let mut limb = Limb::unwritten(self.degree);
            forward(self, coefficients.as_ptr(), limb.pointer());
            limb
        }
    }

    /// From evaluations to coefficients, times `factor`.
    pub fn inverse(&self, evaluations: &[f64], factor: u64) -> Limb {
        assert_eq!(evaluations.len(), self.degree);
        let scale = self.modulus.mul(self.tables.degree_inverse, factor);
        let last_twiddle = self.modulus.uncentre(self.tables.inverse.twiddles[1]);
        let scales = [scale, self.modulus.mul(scale, last_twiddle)].map(|x| self.modulus.centre(x));
        // SAFETY: both hold `degree` residues, and the tail writes each part before it is read.
        kernel!(self, unsafe {
            let mut limb = Limb::unwritten(self.degree);
            let (source, target) = (evaluations.as_ptr(), limb.pointer());
            let transform = Transform::<L, false>::new(self, &self.tables.inverse, target);
            for end in (PART..=self.degree).step_by(PART) {
                transform.tail(source, end - PART);
                let mut span = 4 * L::WIDTH;
                while span < self.degree && end & (span.max(PART) - 1) == 0 {
                    transform.pass(target, end - span.max(PART), span.max(PART), span);
                    span *= 4;
                }
            }
            transform.last_stages(scales);
            limb
        })
    }
}

/// # Safety
/// `source` must hold `degree` residues. `target`, which may be the same, must have room for them.
unsafe fn forward(prime: &Prime, source: *const f64, target: *mut f64) {
    kernel!(prime, {
        let transform = Transform::<L, true>::new(prime, &prime.tables.forward, target);
        let mut widest = prime.degree;
        if Transform::<L, true>::has_odd_stage(widest) {
            transform.first_stage(source);
            widest /= 2;
        } else {
            transform.pass(source, 0, widest, widest);
            widest /= 4;
        }
        for start in (0..prime.degree).step_by(PART) {
            let mut span = widest;
            while span > L::WIDTH {
                if start & (span - 1) == 0 {
                    transform.pass(target, start, span.max(PART), span);
                }
                span /= 4;
            }
            transform.tail(target, start);
        }
    })
}

struct Transform<L, const FORWARD: bool> {
    constants: Constants<L>,
    twiddles: *const f64,
    quotients: *const f64,
    reducing_stages: usize,
    degree: usize,
    target: *mut f64,
}

impl<L: Lanes, const FORWARD: bool> Transform<L, FORWARD> {
    /// # Safety
    /// `target` must have room for `degree` residues. It and `direction` must outlive the result.
    #[inline(always)]
    unsafe fn new(prime: &Prime, direction: &Direction, target: *mut f64) -> Self {
        Self {
            constants: prime.constants.splat(),
            twiddles: direction.twiddles.as_ptr(),
            quotients: direction.quotients.as_ptr(),
            reducing_stages: direction.reducing_stages,
            degree: prime.degree,
            target,
        }
    }

    /// Whether passes and the tail leave one stage over.
    #[inline(always)]
    fn has_odd_stage(degree: usize) -> bool {
        (degree / L::WIDTH).ilog2() % 2 == 1
    }

    /// # Safety
    /// `node` must be below `degree / 2`.
    #[inline(always)]
    unsafe fn twiddle(&self, node: usize) -> Factor<L> {
        let (value, quotient) = (*self.twiddles.add(node), *self.quotients.add(node));
        Factor { value: L::splat(value), quotient: L::splat(quotient) }
    }

    /// For residues that are `distance` apart in the limb.
    #[inline(always)]
    fn butterfly(&self, a: L, b: L, twiddle: Factor<L>, distance: usize) -> (L, L) {
        let constants = &self.constants;
        let mut kept = if FORWARD { a } else { a.add(b) };
        if self.reducing_stages & distance != 0 {
            kept = kept.reduce(constants);
        }
        if FORWARD {
            let product = b.mul_factor(twiddle, constants);
            (kept.add(product), kept.sub(product))
        } else {
            (kept, a.sub(b).mul_factor(twiddle, constants))
        }
    }

    /// # Safety
    /// `source` must hold `degree` residues.
    #[inline(always)]
    unsafe fn first_stage(&self, source: *const f64) {
        let half = self.degree / 2;
        let twiddle = self.twiddle(1);
        for at in (0..half).step_by(L::WIDTH) {
            let (a, b) = (L::load(source.add(at)), L::load(source.add(at + half)));
            let (a, b) = self.butterfly(a, b, twiddle, half);
            a.store(self.target.add(at));
            b.store(self.target.add(at + half));
        }
    }

    /// The two widest stages of each block of `span` residues, among `length` from `start`.
    /// # Safety
    /// `source` must hold those residues, which must be whole blocks within `degree`. `span` must
    /// be a power of two, of at least four vectors.
    #[inline(always)]
    unsafe fn pass(&self, source: *const f64, start: usize, length: usize, span: usize) {
        // Most passes reduce nothing, and are faster for not asking.
        let quiet = Self { reducing_stages: 0, ..*self };
        match self.reducing_stages & ((span / 2) | (span / 4)) {
            0 => quiet.blocks(source, start, length, span),
            _ => self.blocks(source, start, length, span),
        }
    }

    /// # Safety
    /// As for `pass`.
    #[inline(always)]
    unsafe fn blocks(&self, source: *const f64, start: usize, length: usize, span: usize) {
        let (half, quarter) = (span / 2, span / 4);
        let (mut node, mut at) = ((self.degree + start) >> span.trailing_zeros(), start);
        while at < start + length {
            let wide = self.twiddle(node);
            let (left, right) = (self.twiddle(2 * node), self.twiddle(2 * node + 1));
            let end = at + quarter;
            loop {
                let mut x = [L::splat(0.0); 4];
                unrolled!(for i in [0, 1, 2, 3] {
                    x[i] = L::load(source.add(at + i * quarter));
                });
                unrolled!(for step in [0, 1] {
                    if (step == 0) == FORWARD {
                        (x[0], x[2]) = self.butterfly(x[0], x[2], wide, half);
                        (x[1], x[3]) = self.butterfly(x[1], x[3], wide, half);
                    } else {
                        (x[0], x[1]) = self.butterfly(x[0], x[1], left, quarter);
                        (x[2], x[3]) = self.butterfly(x[2], x[3], right, quarter);
                    }
                });
                unrolled!(for i in [0, 1, 2, 3] {
                    x[i].store(self.target.add(at + i * quarter));
                });
                at += L::WIDTH;
                if at == end {
                    break;
                }
            }
            (node, at) = (node + 1, at + span - quarter);
        }
    }

    /// The inverse's widest stage or two. `scales` are the final factor, alone and times the
    /// last twiddle.
    /// # Safety
    /// All of `target` must be written.
    #[inline(always)]
    unsafe fn last_stages(&self, scales: [f64; 2]) {
        let (constants, half, quarter) = (&self.constants, self.degree / 2, self.degree / 4);
        let scales = [L::splat(scales[0]).factor(constants), L::splat(scales[1]).factor(constants)];
        for at in (0..quarter).step_by(L::WIDTH) {
            let mut x = [L::splat(0.0); 4];
            unrolled!(for i in [0, 1, 2, 3] {
                x[i] = L::load(self.target.add(at + i * quarter));
            });
            if !Self::has_odd_stage(self.degree) {
                (x[0], x[1]) = self.butterfly(x[0], x[1], self.twiddle(2), quarter);
                (x[2], x[3]) = self.butterfly(x[2], x[3], self.twiddle(3), quarter);
            }
            unrolled!(for i in [0, 1] {
                let to = self.target.add(at + i * quarter);
                let (sum, difference) = (x[i].add(x[i + 2]), x[i].sub(x[i + 2]));
                sum.mul_factor(scales[0], constants).reduce(constants).store(to);
                difference.mul_factor(scales[1], constants).reduce(constants).store(to.add(half));
            });
        }
    }

    /// The stages of distance under `WIDTH`, on one part. Each is a sweep of its own, again to
    /// keep the chains short, and leaves its pairs of lanes for the next to exchange further.
    /// # Safety
    /// `source` must hold the part, which must lie within `degree`.
    #[inline(always)]
    unsafe fn tail(&self, source: *const f64, start: usize) {
        let stages = L::WIDTH.ilog2() as usize;
        unrolled!(for step in [0, 1, 2] {
            if step < stages {
                let distance = if FORWARD { L::WIDTH >> (step + 1) } else { 1 << step };
                let source = if step == 0 { source } else { self.target };
                self.lane_stage(source, start, distance);
            }
        });
    }

    /// # Safety
    /// As for `tail`.
    #[inline(always)]
    unsafe fn lane_stage(&self, source: *const f64, start: usize, distance: usize) {
        let constants = &self.constants;
        for at in (start..start + PART).step_by(2 * L::WIDTH) {
            let (mut a, mut b) = (L::load(source.add(at)), L::load(source.add(at + L::WIDTH)));
            unrolled!(for run in [4, 2, 1] {
                if run < L::WIDTH && if FORWARD { run == distance } else { distance == 1 } {
                    (a, b) = a.exchange(b, run);
                }
            });
            let node = self.twiddles.add((self.degree + at) / (2 * distance));
            let twiddle = L::load_repeated(node, distance).factor(constants);
            (a, b) = self.butterfly(a, b, twiddle, distance);
            if FORWARD && distance == 1 {
                (a, b) = (a.reduce(constants), b.reduce(constants));
            }
            unrolled!(for run in [1, 2, 4] {
                if run < L::WIDTH && if FORWARD { distance == 1 } else { run == distance } {
                    (a, b) = a.exchange(b, run);
                }
            });
            a.store(self.target.add(at));
            b.store(self.target.add(at + L::WIDTH));
        }
    }
}
