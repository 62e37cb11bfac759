//! Arithmetic on single residues, for constants and as the definition that kernels are tested on.

/// An odd prime below 2^50.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modulus(u64);

impl Modulus {
    pub const MAX_BITS: u32 = 50;

    pub const fn new(value: u64) -> Self {
        assert!(value % 2 == 1 && value < 1 << Self::MAX_BITS);
        Self(value)
    }

    pub const fn value(self) -> u64 {
        self.0
    }

    pub const fn bits(self) -> u32 {
        self.0.ilog2() + 1
    }

    pub fn mul(self, a: u64, b: u64) -> u64 {
        (u128::from(a) * u128::from(b) % u128::from(self.0)) as u64
    }

    pub fn product(self, factors: impl IntoIterator<Item = u64>) -> u64 {
        factors.into_iter().fold(1, |product, factor| self.mul(product, factor))
    }

    pub fn pow(self, base: u64, exponent: u64) -> u64 {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
            let square = self.mul(power, power);
            if exponent >> bit & 1 == 1 { self.mul(square, base) } else { square }
        })
    }

    pub fn inverse(self, a: u64) -> u64 {
        self.pow(a, self.0 - 2)
    }

    /// The representative in (-p/2, p/2) of a residue in [0, p).
    #[inline]
    pub fn centre(self, residue: u64) -> f64 {
        (residue as i64 - if residue > self.0 / 2 { self.0 as i64 } else { 0 }) as f64
    }

    /// The representative in [0, p) of a residue in (-p, p).
    #[inline]
    pub fn uncentre(self, residue: f64) -> u64 {
        let residue = residue as i64;
        (residue + (residue >> 63 & self.0 as i64)) as u64
    }

    /// The smallest element of a power-of-two order, which is the root that SEAL uses.
    pub fn smallest_root_of_unity(self, order: u64) -> u64 {
        assert_eq!(self.0 % order, 1, "{} has no root of unity of order {order}", self.0);
        let root = (2..self.0)
            .map(|base| self.pow(base, self.0 / order))
            .find(|&root| self.pow(root, order / 2) == self.0 - 1)
            .expect("half of all bases give a primitive root");
        let square = self.mul(root, root);
        let odd_powers = std::iter::successors(Some(root), |&power| Some(self.mul(power, square)));
        odd_powers.take(order as usize / 2).fold(root, u64::min)
    }
}
