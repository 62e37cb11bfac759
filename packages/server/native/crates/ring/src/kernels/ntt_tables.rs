use super::lanes::OPERAND_LIMIT;
use super::limb::LINE;
use crate::Modulus;

/// The largest magnitude that the forward transform takes: a centred residue of any prime.
const INPUT_LIMIT: f64 = (1u64 << (Modulus::MAX_BITS - 1)) as f64;

/// The twiddles of one direction, as a binary tree: node n has the children 2n and 2n + 1.
pub(super) struct Direction {
    pub twiddles: Vec<f64>,
    /// Twiddles over the prime, for the stages that pair whole vectors.
    pub quotients: Vec<f64>,
    /// Holds bit h if the stage that pairs residues h apart must also reduce them.
    pub reducing_stages: usize,
}

pub(crate) struct NttTables {
    pub(super) forward: Direction,
    pub(super) inverse: Direction,
    pub(super) degree_inverse: u64,
}

pub fn bit_reverse(index: usize, length: usize) -> usize {
    index.reverse_bits() >> (usize::BITS - length.ilog2())
}

impl NttTables {
    pub fn new(modulus: Modulus, degree: usize) -> Self {
        assert!(degree.is_power_of_two() && degree >= 1024);
        let root = modulus.smallest_root_of_unity(2 * degree as u64);
        let distances = (0..degree.ilog2()).map(|stage| 1 << stage);
        let prime = modulus.value() as f64;
        let reduced = prime / 2.0 + 2.0;
        let product = |operand: f64| reduced + 0.75 * prime * operand / OPERAND_LIMIT;

        // Follow the worst case through the stages, and reduce only where it would overflow.
        let mut bound = INPUT_LIMIT;
        let forward = distances.clone().rev().filter(|_| {
            let reduces = bound + product(bound) >= OPERAND_LIMIT;
            bound = if reduces { reduced } else { bound } + product(bound);
            reduces
        });
        let forward = Direction::new(modulus, root, degree, forward.sum());
        let mut bound = reduced;
        let inverse = distances.filter(|_| {
            let reduces = 4.0 * bound >= OPERAND_LIMIT;
            bound = product(2.0 * bound).max(if reduces { reduced } else { 2.0 * bound });
            reduces
        });
        let inverse = Direction::new(modulus, modulus.inverse(root), degree, inverse.sum());
        Self { forward, inverse, degree_inverse: modulus.inverse(degree as u64) }
    }
}

impl Direction {
    fn new(modulus: Modulus, root: u64, degree: usize, reducing_stages: usize) -> Self {
        // The spare line is for `Lanes::load_repeated`.
        let mut twiddles = vec![0.0; degree + LINE];
        let mut power = 1;
        for exponent in 0..degree {
            twiddles[bit_reverse(exponent, degree)] = modulus.centre(power);
            power = modulus.mul(power, root);
        }
        let quotients = twiddles[..degree / 2].iter().map(|w| w / modulus.value() as f64).collect();
        Self { twiddles, quotients, reducing_stages }
    }
}
