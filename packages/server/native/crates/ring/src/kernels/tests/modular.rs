use fastrand::Rng;

use crate::{Automorphism, Kernel, Limb, Prime, bit_reverse};

const PRIME_48: u64 = 281474976694273;
const PRIME_50: u64 = 1125899906826241;
const RINGS: [(u64, usize); 8] = [
    (PRIME_48, 1024),
    (PRIME_48, 2048),
    (PRIME_48, 4096),
    (PRIME_50, 4096),
    (65537, 32768),
    (24294916097, 32768),
    (562949952700417, 32768),
    (1125899904679937, 32768),
];

fn for_each_prime(rings: &[(u64, usize)], check: impl Fn(&Prime, &mut Rng)) {
    for kernel in Kernel::supported() {
        for &(value, degree) in rings {
            println!("{} kernel, prime {value}, degree {degree}", kernel.name());
            check(&Prime::new(value, degree, kernel), &mut Rng::with_seed(value));
        }
    }
}

/// Random residues, then runs of the largest one, whose sums grow fastest.
fn sample(modulus: u64, degree: usize, random: &mut Rng) -> Limb {
    let half = modulus as i64 / 2;
    Limb::from_fn(degree, |index| match 4 * index / degree {
        0 | 1 => random.i64(-half..=half) as f64,
        2 => half as f64,
        _ => (if random.bool() { half } else { -half }) as f64,
    })
}

fn limb(prime: &Prime, random: &mut Rng) -> Limb {
    sample(prime.modulus.value(), prime.degree, random)
}

fn assert_residue(prime: &Prime, actual: f64, expected: i128) {
    assert!(actual.abs() <= prime.modulus.value() as f64 / 2.0 + 2.0, "{actual} is not reduced");
    assert_eq!((actual as i128 - expected) % i128::from(prime.modulus.value()), 0);
}

fn assert_limb(prime: &Prime, actual: &[f64], expected: impl Fn(usize) -> i128) {
    assert_eq!(actual.len(), prime.degree);
    actual.iter().enumerate().for_each(|(i, &residue)| assert_residue(prime, residue, expected(i)));
}

#[test]
fn forward_evaluates_at_odd_powers_of_the_root() {
    for_each_prime(&RINGS, |prime, random| {
        let (modulus, degree) = (prime.modulus, prime.degree);
        let root = modulus.smallest_root_of_unity(2 * degree as u64);
        let coefficients = sample(PRIME_50, degree, random);
        let evaluations = prime.forward_from(&coefficients);
        for position in (0..16).chain((0..16).map(|_| random.usize(..degree))) {
            let point = modulus.pow(root, 2 * bit_reverse(position, degree) as u64 + 1);
            let horner =
                |value, &c| (value * i128::from(point) + c as i128) % modulus.value() as i128;
            assert_residue(prime, evaluations[position], coefficients.iter().rfold(0, horner));
        }
        assert_limb(prime, &prime.inverse(&evaluations, 1), |i| coefficients[i] as i128);
    });
}

#[test]
fn inverse_undoes_forward_and_scales() {
    for_each_prime(&RINGS, |prime, random| {
        let (evaluations, factor) = (limb(prime, random), random.u64(..prime.modulus.value()));
        let again = prime.forward(prime.inverse(&evaluations, factor));
        assert_limb(prime, &again, |i| evaluations[i] as i128 * i128::from(factor));
    });
}

#[test]
fn dot_is_exact_with_the_most_terms_allowed() {
    for_each_prime(&RINGS[2..6], |prime, random| {
        let modulus = prime.modulus.value();
        let count = (1u64 << (52 - prime.modulus.bits())).min(16);
        let own: Vec<_> = (0..count).map(|_| (limb(prime, random), limb(prime, random))).collect();
        let foreign: Vec<_> = (0..4).map(|_| sample(PRIME_50, prime.degree, random)).collect();
        let products: Vec<_> = own.iter().map(|(a, b)| (&a[..], &b[..])).collect();
        let scaled: Vec<_> = foreign.iter().map(|a| (&a[..], modulus / 2)).collect();
        for factor in [1, random.u64(..modulus)] {
            assert_limb(prime, &prime.dot(&products, &scaled, factor), |i| {
                let products = products.iter().map(|(a, b)| a[i] as i128 * b[i] as i128);
                let scaled = scaled.iter().map(|(a, b)| a[i] as i128 * i128::from(*b));
                products.chain(scaled).sum::<i128>() % i128::from(modulus) * i128::from(factor)
            });
        }
    });
}

#[test]
fn sums_and_differences() {
    for_each_prime(&RINGS[2..5], |prime, random| {
        let [a, b] = [(); 2].map(|()| limb(prime, random));
        assert_limb(prime, &prime.add(&a, &b), |i| (a[i] + b[i]) as i128);
        assert_limb(prime, &prime.subtract(&a, &b), |i| (a[i] - b[i]) as i128);
        let rounded = prime.rounded_sum(&[(&a, 0.25), (&b, -0.5)]);
        assert!(
            (0..prime.degree).all(|i| rounded[i] == (a[i] / 4.0 - b[i] / 2.0).round_ties_even())
        );
    });
}

#[test]
fn automorphism_moves_coefficients() {
    for_each_prime(&RINGS[..1], |prime, random| {
        let (degree, coefficients) = (prime.degree, limb(prime, random));
        let exponent = 2 * random.usize(..degree) + 1;
        let image = Automorphism::new(exponent, degree).apply(&prime.forward_from(&coefficients));
        let image = prime.inverse(&image, 1);
        for (i, &coefficient) in coefficients.iter().enumerate() {
            let sign = if (i * exponent / degree).is_multiple_of(2) { 1 } else { -1 };
            assert_residue(prime, image[i * exponent % degree], sign * coefficient as i128);
        }
    });
}

#[test]
fn unpacking_refuses_wrong_lengths_and_residues_out_of_range() {
    let prime = Prime::new(PRIME_48, 1024, Kernel::Portable);
    let (original, mut bytes) = (limb(&prime, &mut Rng::with_seed(1)), Vec::new());
    prime.pack(&original, &mut bytes);
    assert_eq!(prime.unpack(&bytes).unwrap()[..], original[..]);
    assert!(prime.unpack(&bytes[1..]).is_none());
    bytes[..6].copy_from_slice(&PRIME_48.to_le_bytes()[..6]);
    assert!(prime.unpack(&bytes).is_none());
}
