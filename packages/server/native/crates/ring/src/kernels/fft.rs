//! The negacyclic FFT, in place.
//!
//! X^N + 1 = (X^(N/2) - i)(X^(N/2) + i), and a real polynomial is known from its first remainder,
//! whose real parts are the lower coefficients and whose imaginary parts are the upper ones. From
//! there the NTT's tree of twiddles goes on. Nothing puts the evaluations in order.
//!
//! Libraries offer a cyclic FFT on interleaved numbers, which would need a pass before and after.

use std::f64::consts::PI;

use super::complex::Complex;
use super::lanes::Lanes;
use super::limb::LINE;
use super::{Limb, bit_reverse, kernel, unrolled};
use crate::torus::{Spectrum, Torus};

pub(crate) struct Twiddles {
    /// Node n of the tree has the children 2n and 2n + 1.
    re: Vec<f64>,
    im: Vec<f64>,
    /// For a pass of two stages: the first three powers of a node's left child.
    powers: Vec<[[f64; 2]; 3]>,
}

impl Twiddles {
    pub fn new(degree: usize) -> Self {
        assert!(degree.is_power_of_two() && degree >= 1024);
        // The first remainder is the left half of each level of the NTT's tree.
        let power = |node: usize, exponent: usize| {
            let step = bit_reverse(node + (1 << node.max(1).ilog2()), degree) * exponent;
            // Small angles are the precise ones.
            let (quarters, rest) = (step / (degree / 2), step % (degree / 2));
            let (sin, cos) = (PI * rest as f64 / degree as f64).sin_cos();
            (0..quarters).fold([cos, sin], |[re, im], _| [-im, re])
        };
        // The spare line is for `Lanes::load_repeated`.
        let (re, im) = (0..degree / 2 + LINE).map(|node| power(node, 1).into()).unzip();
        let powers = (0..degree / 8).map(|node| [1, 2, 3].map(|n| power(2 * node, n))).collect();
        Self { re, im, powers }
    }
}

impl Torus {
    pub fn forward(&self, mut coefficients: Limb) -> Spectrum {
        assert_eq!(coefficients.len(), self.degree);
        // SAFETY: the limb holds `2 * size` numbers, and the spans are those that a pass allows.
        kernel!(self, unsafe {
            let (data, size) = (coefficients.pointer(), self.degree / 2);
            let transform = Transform::<true> { twiddles: &self.twiddles, data, size };
            let mut span = transform.size;
            while span > 2 * L::WIDTH {
                transform.pass::<L, false>(span);
                span /= 4;
            }
            transform.tail::<L>();
            Spectrum(coefficients)
        })
    }

    pub fn inverse(&self, Spectrum(mut evaluations): Spectrum) -> Limb {
        assert_eq!(evaluations.len(), self.degree);
        // SAFETY: the limb holds `2 * size` numbers, and the spans are those that a pass allows.
        kernel!(self, unsafe {
            let (data, size) = (evaluations.pointer(), self.degree / 2);
            let transform = Transform::<false> { twiddles: &self.twiddles, data, size };
            transform.tail::<L>();
            let mut span = 4 * transform.tail_span::<L>();
            while span < transform.size {
                transform.pass::<L, false>(span);
                span *= 4;
            }
            transform.pass::<L, true>(span);
            evaluations
        })
    }
}

struct Transform<'a, const FORWARD: bool> {
    twiddles: &'a Twiddles,
    data: *mut f64,
    /// Complex numbers.
    size: usize,
}

impl<const FORWARD: bool> Transform<'_, FORWARD> {
    /// Two stages on each block of `span` numbers. With `SCALE`, also divides by the size.
    /// # Safety
    /// `data` must hold `2 * size` numbers. `span` must be a power of two, of at least four
    /// vectors and at most `size`.
    #[inline(always)]
    unsafe fn pass<L: Lanes, const SCALE: bool>(&self, span: usize) {
        let (size, quarter, scale) = (self.size, span / 4, L::splat(1.0 / self.size as f64));
        let blocks = size >> span.trailing_zeros();
        let mut at = self.data;
        for &[first, second, third] in &self.twiddles.powers[blocks..2 * blocks] {
            let mut w = [Complex::<L>::splat(first), Complex::splat(second), Complex::splat(third)];
            if SCALE {
                w = [w[0].scale(scale), w[1].scale(scale), w[2].scale(scale)];
            }
            let end = at.add(quarter);
            loop {
                let mut x = [w[0]; 4];
                unrolled!(for i in [0, 1, 2, 3] {
                    x[i] = Complex::load(at.add(i * quarter), size);
                });
                x = Self::two_stages(x, w);
                if SCALE {
                    x[0] = x[0].scale(scale);
                }
                unrolled!(for i in [0, 1, 2, 3] {
                    x[i].store(at.add(i * quarter), size);
                });
                at = at.add(L::WIDTH);
                if at == end {
                    break;
                }
            }
            at = at.add(span - quarter);
        }
    }

    #[inline(always)]
    fn two_stages<L: Lanes>(x: [Complex<L>; 4], w: [Complex<L>; 3]) -> [Complex<L>; 4] {
        if FORWARD {
            let (b, c, d) = (x[1].mul(w[0]), x[2].mul(w[1]), x[3].mul(w[2]));
            let (even, odd) = ([x[0].add(c), x[0].sub(c)], [b.add(d), b.sub(d)]);
            let (left, right) = (even[0], even[1]);
            [left.add(odd[0]), left.sub(odd[0]), right.add_turned(odd[1]), right.sub_turned(odd[1])]
        } else {
            let (even, odd) = ([x[0].add(x[1]), x[2].add(x[3])], [x[0].sub(x[1]), x[2].sub(x[3])]);
            [
                even[0].add(even[1]),
                odd[0].sub_turned(odd[1]).mul_conjugate(w[0]),
                even[0].sub(even[1]).mul_conjugate(w[1]),
                odd[0].add_turned(odd[1]).mul_conjugate(w[2]),
            ]
        }
    }

    /// The blocks that passes leave: one vector, or two.
    #[inline(always)]
    fn tail_span<L: Lanes>(&self) -> usize {
        L::WIDTH << ((self.size / L::WIDTH).ilog2() % 2)
    }

    /// The stages inside those blocks. Two pairs of vectors at a time keep the CPU busy.
    /// # Safety
    /// `data` must hold `2 * size` numbers, and the twiddles must be for that degree.
    #[inline(always)]
    unsafe fn tail<L: Lanes>(&self) {
        let (size, span) = (self.size, self.tail_span::<L>());
        let (re, im) = (self.twiddles.re.as_ptr(), self.twiddles.im.as_ptr());
        for at in (0..size).step_by(4 * L::WIDTH) {
            let mut x = [Complex::<L>::splat([0.0; 2]); 4];
            unrolled!(for i in [0, 1, 2, 3] {
                x[i] = Complex::load(self.data.add(at + i * L::WIDTH), size);
            });
            unrolled!(for step in [0, 1, 2, 3] {
                let distance = if FORWARD { 8 >> step } else { 1 << step };
                if distance < L::WIDTH || distance == L::WIDTH && distance < span {
                    unrolled!(for i in [0, 2] {
                        let node = (size + at + i * L::WIDTH) / (2 * distance);
                        let twiddle = Complex {
                            re: L::load_repeated(re.add(node), distance),
                            im: L::load_repeated(im.add(node), distance),
                        };
                        (x[i], x[i + 1]) = Self::stage(x[i], x[i + 1], twiddle, distance);
                    });
                }
            });
            unrolled!(for i in [0, 1, 2, 3] {
                x[i].store(self.data.add(at + i * L::WIDTH), size);
            });
        }
    }

    #[inline(always)]
    fn stage<L: Lanes>(
        a: Complex<L>,
        b: Complex<L>,
        twiddle: Complex<L>,
        distance: usize,
    ) -> (Complex<L>, Complex<L>) {
        let in_lanes = distance < L::WIDTH;
        if FORWARD {
            let (a, b) = if in_lanes { a.exchange(b, distance) } else { (a, b) };
            let product = b.mul(twiddle);
            (a.add(product), a.sub(product))
        } else {
            let (a, b) = (a.add(b), a.sub(b).mul_conjugate(twiddle));
            if in_lanes { a.exchange(b, distance) } else { (a, b) }
        }
    }
}
