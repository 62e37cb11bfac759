use fastrand::Rng;

use crate::torus::{PackedMatrix, Rows, Spectrum, Substitution, SwitchKey, Torus};
use crate::{Kernel, Limb, Ring};

const PRIME: u64 = 281474976694273;
const SPECIAL: u64 = 1125899906826241;

fn for_each_torus(degrees: &[usize], check: impl Fn(&Torus, &mut Rng)) {
    for kernel in Kernel::supported() {
        for &degree in degrees {
            println!("{} kernel, degree {degree}", kernel.name());
            check(&Torus::new(degree, kernel), &mut Rng::with_seed(degree as u64));
        }
    }
}

fn integers(degree: usize, bits: u32, random: &mut Rng) -> Limb {
    Limb::from_fn(degree, |_| random.i64(-1 << (bits - 1)..1 << (bits - 1)) as f64)
}

fn fractions(degree: usize, random: &mut Rng) -> Limb {
    Limb::from_fn(degree, |_| random.f64() - 0.5)
}

/// One coefficient of a product modulo X^N + 1.
fn product_at(a: &[f64], b: &[f64], at: usize) -> i128 {
    let term = |i: usize| a[i] as i128 * b[(at + a.len() - i) % a.len()] as i128;
    (0..a.len()).map(|i| if i > at { -term(i) } else { term(i) }).sum()
}

fn some_positions(degree: usize) -> impl Iterator<Item = usize> {
    (0..degree).step_by(degree / 16 + 1).chain([degree - 1])
}

fn assert_near(actual: f64, expected: f64, bits: i32) {
    assert!((actual - expected).abs() <= 2f64.powi(bits), "{actual} is not {expected}");
}

fn assert_congruent(actual: f64, expected: f64, bits: i32) {
    assert_near(actual - (actual - expected).round(), expected, bits);
}

#[test]
fn spectra_multiply_as_polynomials_do() {
    for_each_torus(&[1024, 2048, 4096], |torus, random| {
        let x = [(); 9].map(|()| integers(torus.degree, 16, random));
        let spectrum = |i: usize| torus.forward(x[i].clone());
        let rows = Rows::new(&[[2, 3].map(spectrum), [4, 5].map(spectrum)]);
        let addend = [6, 7].map(|i| torus.subtract(&spectrum(i), &spectrum(8)));
        let sums = torus.dot(&[0, 1].map(spectrum), &rows, Some(&addend));
        for (part, sum) in sums.map(|sum| torus.inverse(sum)).iter().enumerate() {
            for at in some_positions(torus.degree) {
                let products = [0, 1].map(|row| product_at(&x[row], &x[2 + 2 * row + part], at));
                let added = x[6 + part][at] - x[8][at];
                assert_near(sum[at], (products[0] + products[1]) as f64 + added, -12);
            }
        }
    });
}

#[test]
fn digits_are_small_and_add_up() {
    for_each_torus(&[1024], |torus, random| {
        let (gadget, modulus) = ([39, 30, 21].map(|bits| (1u64 << bits) as f64), PRIME as f64);
        let coefficients = Limb::from_fn(torus.degree, |_| 9.0 * random.f64());
        let digits = torus.decompose(&coefficients, modulus, &gadget).into_iter();
        let digits: Vec<Limb> = digits.map(|digit| torus.inverse(digit)).collect();
        let rounded = torus.round(&coefficients, modulus);
        for (at, &coefficient) in coefficients.iter().enumerate() {
            assert!(digits.iter().all(|digit| digit[at].round().abs() <= 256.0));
            let sum: f64 = digits.iter().zip(gadget).map(|(digit, x)| digit[at].round() * x).sum();
            assert_congruent(sum / modulus, coefficient, -27);
            assert!(rounded[at].fract() == 0.0 && rounded[at].abs() <= modulus / 2.0 + 1.0);
            assert_congruent(rounded[at] / modulus, coefficient, -47);
        }
    });
}

#[test]
fn butterflies_substitutions_and_shifts() {
    for_each_torus(&[1024], |torus, random| {
        let (degree, [a, b]) = (torus.degree, [(); 2].map(|()| fractions(torus.degree, random)));
        let at_power =
            |x: &[f64], power: usize| x[power % degree] * [1.0, -1.0][power / degree % 2];
        for power in [0, 1, 2, 4, 8, 128, random.usize(..degree), degree] {
            let (mut sum, mut shifted) = (a.clone(), b.clone());
            torus.butterfly(&mut sum, &mut shifted, power);
            for at in 0..degree {
                assert!(sum[at].abs() <= 0.5 && shifted[at].abs() <= 0.5);
                assert_congruent(sum[at], a[at] + b[at], -52);
                let difference = at_power(&a, at + power) - at_power(&b, at + power);
                assert_congruent(shifted[at], difference, -52);
            }
        }
        for exponent in [degree + 1, degree / 128 + 1, 2 * random.usize(..degree) + 1] {
            let image = Substitution::new(exponent, degree).apply(&a);
            (0..degree).for_each(|at| assert_eq!(at_power(&image, at * exponent), a[at]));
        }
    });
}

#[test]
fn key_switching_is_as_precise_as_the_ring() {
    for_each_torus(&[4096], |torus, random| {
        let ring = Ring::new(torus.degree, &[PRIME], &[SPECIAL], 1, 1, torus.kernel);
        let mut limb = |i: usize| ring.primes[i].forward(integers(torus.degree, 50, random));
        let row = [[0, 1].map(&mut limb).into(), [0, 1].map(&mut limb).into()];
        let key = SwitchKey::new(torus, &ring, &row);
        let (x, addend) = (integers(torus.degree, 47, random), fractions(torus.degree, random));
        let on_torus = Limb::from_fn(torus.degree, |at| x[at] / PRIME as f64);
        let actual = key.switch(torus, &on_torus, [Some(&addend), None]);

        let exact_key = crate::SwitchKey::new(&ring, vec![row], 1);
        let exact =
            ring.relinearize([None; 2], &vec![ring.primes[0].forward(x)], &exact_key, false);
        let exact = exact.map(|part| ring.primes[0].inverse(&part[0], 1));
        for at in 0..torus.degree {
            // The ring rounds to a multiple of 1/q, which is 2^-48.
            assert_congruent(actual[0][at], exact[0][at] / PRIME as f64 + addend[at], -48);
            assert_congruent(actual[1][at], exact[1][at] / PRIME as f64, -48);
        }
    });
}

#[test]
fn scan_multiplies_vectors_into_the_matrix() {
    for_each_torus(&[1024], |torus, random| {
        let degree = torus.degree;
        for (rows, columns, count) in [(1, 1, 0), (1, 1, 1), (32, 2, 1), (33, 8, 1), (71, 19, 3)] {
            // A constant polynomial has the highest peaks, far outside the packed range.
            let mut plaintext = |is_constant: bool| {
                if is_constant {
                    Limb::from_fn(degree, |_| -4096.0)
                } else {
                    integers(degree, 13, random)
                }
            };
            let mut matrix = PackedMatrix::new(degree, rows, columns, 13).unwrap();
            // The second round replaces entries that have peaks, and entries that have none.
            let [_, stored] = [2, 3].map(|period| {
                let stored: Vec<_> =
                    (0..rows * columns).map(|i| plaintext(i % period == 0)).collect();
                let entry = |(i, x): (usize, &Limb)| {
                    matrix.entry(torus, i / columns, i % columns, x.clone())
                };
                matrix.write(torus, stored.iter().enumerate().map(entry).collect());
                stored
            });
            for (i, expected) in stored.iter().enumerate() {
                let actual = matrix.read(torus, i / columns, i % columns);
                actual.iter().zip(&expected[..]).for_each(|(&x, &y)| assert_near(x, y, -30));
            }

            let mut pair = |_| [(); 2].map(|()| integers(degree, 16, random));
            let vectors: Vec<Vec<_>> =
                (0..count).map(|_| (0..rows).map(&mut pair).collect()).collect();
            let transform = |pair: &[Limb; 2]| pair.clone().map(|x| torus.forward(x));
            let spectra: Vec<Vec<[Spectrum; 2]>> =
                vectors.iter().map(|vector| vector.iter().map(transform).collect()).collect();
            let spectra = Vec::from_iter(spectra.iter().map(Vec::as_slice));
            let zeros = PackedMatrix::new(degree, rows, columns, 13).unwrap();
            let sums = PackedMatrix::scan(torus, &[&zeros, &matrix], &spectra);
            assert_eq!(sums.iter().map(Vec::len).collect::<Vec<_>>(), vec![2 * columns; count]);
            for (vector, sums) in vectors.iter().zip(sums) {
                for (i, sum) in sums.into_iter().skip(columns).flatten().enumerate() {
                    let (sum, at) = (torus.inverse(sum), random.usize(..degree));
                    let term = |row: usize| {
                        product_at(&stored[row * columns + i / 2], &vector[row][i % 2], at)
                    };
                    assert_near(sum[at], (0..rows).map(term).sum::<i128>() as f64, -8);
                }
            }
        }
    });
}
