//! The negacyclic NTT, in SEAL's order: Cooley-Tukey forwards and Gentleman-Sande back.
//!
//! A pass keeps eight vectors in registers for up to three stages. The tail does the stages that
//! pair lanes of one vector.

use super::lanes::{Constants, Lanes};
use super::ntt_tables::Direction;
use super::{Limb, kernel};
use crate::Prime;

const PASS_STAGES: usize = 3;
const VECTORS: usize = 1 << PASS_STAGES;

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
        let scale = self.modulus.centre(self.modulus.mul(self.tables.degree_inverse, factor));
        // SAFETY: both hold `degree` residues, and the tail writes all of the target's.
        unsafe {
            let mut limb = Limb::unwritten(self.degree);
            inverse(self, evaluations.as_ptr(), limb.pointer(), scale);
            limb
        }
    }
}

// After the widest pass, each part is finished while it is still in the first-level cache.
kernel! {
    unsafe fn forward<L>(prime: &Prime, source: *const f64, target: *mut f64) {
        let transform = Transform::<L, true>::new(prime, &prime.tables.forward);
        let part = transform.widest_pass(source, target, None);
        for start in (0..prime.degree).step_by(part) {
            let mut span = part;
            while span > 2 * L::WIDTH {
                for block in (start..start + part).step_by(span) {
                    transform.pass::<PASS_STAGES>(target, target, block, span, None);
                }
                span /= VECTORS;
            }
            transform.tail(target, target, start, part);
        }
    }
}

kernel! {
    unsafe fn inverse<L>(prime: &Prime, source: *const f64, target: *mut f64, scale: f64) {
        let transform = Transform::<L, false>::new(prime, &prime.tables.inverse);
        let part = prime.degree >> transform.widest_stages();
        for start in (0..prime.degree).step_by(part) {
            transform.tail(source, target, start, part);
            let mut span = 2 * L::WIDTH * VECTORS;
            while span <= part {
                for block in (start..start + part).step_by(span) {
                    transform.pass::<PASS_STAGES>(target, target, block, span, None);
                }
                span *= VECTORS;
            }
        }
        transform.widest_pass(target, target, Some(L::splat(scale)));
    }
}

struct Transform<L, const FORWARD: bool> {
    constants: Constants<L>,
    twiddles: *const f64,
    reducing_stages: usize,
    degree: usize,
}

/// Repeats a block for each listed value. The compiler does not reliably unroll these loops, and
/// vectors stay in registers only if it does.
macro_rules! unrolled {
    (for $index:ident in [$($value:literal),*] $body:block) => {
        $({
            let $index: usize = $value;
            $body
        })*
    };
}

impl<L: Lanes, const FORWARD: bool> Transform<L, FORWARD> {
    #[inline(always)]
    fn new(prime: &Prime, direction: &Direction) -> Self {
        Self {
            constants: prime.constants.splat(),
            twiddles: direction.twiddles.as_ptr(),
            reducing_stages: direction.reducing_stages,
            degree: prime.degree,
        }
    }

    /// One stage on four pairs, whose members are `distance` apart in the limb.
    #[inline(always)]
    fn butterflies(&self, a: &mut [L; 4], b: &mut [L; 4], twiddles: [L; 4], distance: usize) {
        let constants = &self.constants;
        if !FORWARD {
            unrolled!(for i in [0, 1, 2, 3] {
                (a[i], b[i]) = (a[i].add(b[i]), a[i].sub(b[i]).mul_mod(twiddles[i], constants));
            });
        }
        if self.reducing_stages & distance != 0 {
            unrolled!(for i in [0, 1, 2, 3] {
                a[i] = a[i].reduce(constants);
            });
        }
        if FORWARD {
            unrolled!(for i in [0, 1, 2, 3] {
                let product = b[i].mul_mod(twiddles[i], constants);
                (a[i], b[i]) = (a[i].add(product), a[i].sub(product));
            });
        }
    }

    /// The widest pass takes the stages that whole passes and the tail leave over.
    #[inline(always)]
    fn widest_stages(&self) -> usize {
        ((self.degree / (2 * L::WIDTH)).ilog2() as usize - 1) % PASS_STAGES + 1
    }

    /// Returns the length of the independent parts that it leaves.
    #[inline(always)]
    unsafe fn widest_pass(&self, source: *const f64, target: *mut f64, scale: Option<L>) -> usize {
        unsafe {
            match self.widest_stages() {
                1 => self.pass::<1>(source, target, 0, self.degree, scale),
                2 => self.pass::<2>(source, target, 0, self.degree, scale),
                _ => self.pass::<3>(source, target, 0, self.degree, scale),
            }
        }
        self.degree >> self.widest_stages()
    }

    /// The widest `STAGES` stages of the `span` residues from `start`.
    #[inline(always)]
    unsafe fn pass<const STAGES: usize>(
        &self,
        source: *const f64,
        target: *mut f64,
        start: usize,
        span: usize,
        scale: Option<L>,
    ) {
        let node = (self.degree + start) >> span.trailing_zeros();
        let stride = span / VECTORS;
        for offset in (start..start + stride).step_by(L::WIDTH) {
            let mut x = [L::splat(0.0); VECTORS];
            unrolled!(for i in [0, 1, 2, 3, 4, 5, 6, 7] {
                x[i] = unsafe { L::load(source.add(offset + i * stride)) };
            });
            unrolled!(for step in [0, 1, 2] {
                if step < STAGES {
                    let stage = if FORWARD { step } else { STAGES - 1 - step };
                    let half = VECTORS >> (stage + 1);
                    let (mut a, mut b, mut twiddles) = ([x[0]; 4], [x[0]; 4], [x[0]; 4]);
                    unrolled!(for i in [0, 1, 2, 3] {
                        let first = i + i / half * half;
                        (a[i], b[i]) = (x[first], x[first + half]);
                        twiddles[i] =
                            L::splat(unsafe { *self.twiddles.add((node << stage) + i / half) });
                    });
                    self.butterflies(&mut a, &mut b, twiddles, half * stride);
                    unrolled!(for i in [0, 1, 2, 3] {
                        let first = i + i / half * half;
                        (x[first], x[first + half]) = (a[i], b[i]);
                    });
                }
            });
            unrolled!(for i in [0, 1, 2, 3, 4, 5, 6, 7] {
                if let Some(scale) = scale {
                    x[i] = x[i].mul_mod(scale, &self.constants).reduce(&self.constants);
                }
                unsafe { x[i].store(target.add(offset + i * stride)) };
            });
        }
    }

    /// The stages of distance `WIDTH` and less, on the `length` residues from `start`.
    #[inline(always)]
    unsafe fn tail(&self, source: *const f64, target: *mut f64, start: usize, length: usize) {
        let lane_stages = L::WIDTH.ilog2() as usize;
        for offset in (start..start + length).step_by(VECTORS * L::WIDTH) {
            let (mut a, mut b) = ([L::splat(0.0); 4], [L::splat(0.0); 4]);
            unrolled!(for i in [0, 1, 2, 3] {
                let pair = unsafe { source.add(offset + 2 * i * L::WIDTH) };
                (a[i], b[i]) = unsafe { (L::load(pair), L::load(pair.add(L::WIDTH))) };
                if !FORWARD {
                    unrolled!(for run in [4, 2, 1] {
                        Self::exchange(&mut a[i], &mut b[i], run);
                    });
                }
            });
            unrolled!(for step in [0, 1, 2, 3] {
                if step <= lane_stages {
                    let distance = if FORWARD { L::WIDTH >> step } else { 1 << step };
                    let mut twiddles = a;
                    unrolled!(for i in [0, 1, 2, 3] {
                        let node =
                            (self.degree + offset) / (2 * distance) + i * L::WIDTH / distance;
                        twiddles[i] =
                            unsafe { L::load_repeated(self.twiddles.add(node), distance) };
                        // Forwards this brings the pairs together; back, it undoes the last stage's.
                        let run = if FORWARD { distance } else { distance / 2 };
                        Self::exchange(&mut a[i], &mut b[i], run);
                    });
                    self.butterflies(&mut a, &mut b, twiddles, distance);
                }
            });
            unrolled!(for i in [0, 1, 2, 3] {
                if FORWARD {
                    (a[i], b[i]) = (a[i].reduce(&self.constants), b[i].reduce(&self.constants));
                    unrolled!(for run in [1, 2, 4] {
                        Self::exchange(&mut a[i], &mut b[i], run);
                    });
                }
                unsafe {
                    a[i].store(target.add(offset + 2 * i * L::WIDTH));
                    b[i].store(target.add(offset + (2 * i + 1) * L::WIDTH));
                }
            });
        }
    }

    #[inline(always)]
    fn exchange(a: &mut L, b: &mut L, run: usize) {
        if (1..L::WIDTH).contains(&run) {
            (*a, *b) = a.exchange(*b, run);
        }
    }
}
