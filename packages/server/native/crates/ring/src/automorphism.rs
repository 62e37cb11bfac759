use crate::Limb;
use crate::kernels::bit_reverse;

/// The map X -> X^k, which permutes a limb's evaluation points.
pub struct Automorphism {
    sources: Vec<u16>,
}

impl Automorphism {
    pub fn new(exponent: usize, degree: usize) -> Self {
        assert!(exponent % 2 == 1 && degree <= 1 << u16::BITS);
        // Position i holds the value at root^(2 * bit_reverse(i) + 1).
        let source = |position| {
            let point = (2 * bit_reverse(position, degree) + 1) * exponent % (2 * degree);
            bit_reverse(point / 2, degree) as u16
        };
        Self { sources: (0..degree).map(source).collect() }
    }

    pub fn apply(&self, limb: &[f64]) -> Limb {
        let sources = &self.sources[..limb.len()];
        Limb::from_fn(limb.len(), |position| limb[usize::from(sources[position])])
    }
}
