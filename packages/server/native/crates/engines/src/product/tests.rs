use super::*;
use crate::rlwe::tests::Client;
use crate::rlwe::{SwitchKeys, interleaved};

const SEED: &[u8] = b"seed";

/// The ciphertext of a new inner secret, and the scalars for these weights, by the definitions.
fn encrypt(client: &mut Client, size: Size, weights: &[f64]) -> (crate::rlwe::Leaf, Vec<u8>) {
    let secret: Vec<f64> = (0..SECRET).map(|_| client.error()).collect();
    let mut stream = blake3::Hasher::new_derive_key("blindkv product").update(SEED).finalize_xof();
    let mut scalars = Vec::new();
    for weights in weights.chunks(size.rows).flat_map(|matrix| matrix.chunks(PAGE)) {
        let mut words = [[0; 4]; PAGE];
        stream.fill(words.as_flattened_mut());
        let a = words.map(|word| i64::from(i32::from_le_bytes(word) >> 4));
        for (row, weight) in weights.iter().enumerate() {
            let factor = |at: usize| if at <= row { a[row - at] } else { -a[PAGE + row - at] };
            let masked: i64 = (0..SECRET).map(|at| factor(STRIDE * at) * secret[at] as i64).sum();
            let scalar = (client.error() - masked as f64) / 16.0 + weight * f64::from(1 << 24);
            scalars.extend(&(scalar.round_ties_even() as i64).to_le_bytes()[..SCALAR_BYTES]);
        }
    }
    let message = Vec::from_iter(secret.iter().map(|x| x / f64::from(1 << SECRET_SHIFT)));
    (client.encrypt_sparse(&message, STRIDE), scalars)
}

/// A matrix with a plain copy of its bytes, by matrix and row.
struct Checked {
    client: Client,
    keys: SwitchKeys,
    size: Size,
    matrix: Matrix,
    bytes: Vec<Vec<u8>>,
}

impl Checked {
    fn new(size: Size, mut byte: impl FnMut() -> u8) -> Self {
        let mut client = Client::new(3);
        let matrix = Matrix::new(client.torus(), size, SEED).unwrap();
        let bytes = vec![vec![0; size.pages * PAGE]; size.matrices * size.rows];
        let mut checked = Self { keys: client.keys(), client, size, matrix, bytes };
        for number in 0..size.all_pages() {
            let rows = (0..size.rows).map(|row| (row, (0..PAGE).map(|_| byte()).collect()));
            let (matrix, page) = (number / size.pages, number % size.pages);
            let mut patch = Patch { matrix, page, rows: rows.collect() };
            checked.matrix.fill(checked.client.torus(), &patch).unwrap();
            checked.swap(&mut patch);
        }
        checked
    }

    /// Gives what a vector needs to see the matrix as it was.
    fn write(&mut self, mut patch: Patch) -> Earlier {
        let copy = Patch { rows: patch.rows.clone(), ..patch };
        let change = self.matrix.prepare(self.client.torus(), copy).unwrap();
        let pages = vec![(change.page, self.matrix.plaintexts(change.page))];
        self.matrix.commit(self.client.torus(), change);
        self.swap(&mut patch);
        Earlier { vectors: 0..1, patches: vec![patch], pages }
    }

    /// Exchanges a patch's bytes with those of the plain copy.
    fn swap(&mut self, patch: &mut Patch) {
        for (row, bytes) in &mut patch.rows {
            let old = &mut self.bytes[patch.matrix * self.size.rows + *row];
            old[patch.page * PAGE..][..PAGE].swap_with_slice(bytes);
        }
    }

    /// The deviation of the noise in a product, which should be with these bytes.
    fn deviation(&mut self, weights: &[f64], earlier: Option<Earlier>, bytes: &[Vec<u8>]) -> f64 {
        let Self { client, keys, size, matrix, .. } = self;
        let (secret, scalars) = encrypt(client, *size, weights);
        let vector = Vector::new(client.torus(), keys, secret, &scalars);
        let latest = Earlier { vectors: 0..1, patches: Vec::new(), pages: Vec::new() };
        let pages = matrix.multiply(client.torus(), &[&vector], &[earlier.unwrap_or(latest)]);
        let noise = pages[0].iter().enumerate().flat_map(|(number, page)| {
            let mut expected = vec![0.0; PAGE];
            for row in (number / size.pages * size.rows..).take(size.rows) {
                let bytes = &bytes[row][number % size.pages * PAGE..][..PAGE];
                for (column, &byte) in bytes.iter().enumerate().filter(|_| weights[row] != 0.0) {
                    expected[interleaved(column, PAGE, size.lanes)] +=
                        weights[row] * f64::from(byte as i8);
                }
            }
            client.noise(page, &expected)
        });
        (noise.map(|x| x * x).sum::<f64>() / (pages[0].len() * PAGE) as f64).sqrt()
    }
}

fn one_row(size: Size, row: usize) -> Vec<f64> {
    (0..size.matrices * size.rows).map(|at| f64::from(at % size.rows == row) / 256.0).collect()
}

#[test]
fn multiplies_by_any_weights_with_the_noise_of_the_model() {
    let mut random = fastrand::Rng::with_seed(1);
    // With few rows the hint's noise is the largest, and with many the scalars' is.
    for (matrices, rows, pages, lanes) in [(1, 1, 1, 1), (2, 37, 2, 8), (2, 4100, 1, 2)] {
        let size = Size { matrices, rows, pages, lanes };
        let mut checked = Checked::new(size, || random.u8(..));
        let weight = |_| f64::from(random.u32(..1 << 24)) / f64::from(1 << 24);
        let weights: Vec<_> = (0..matrices * rows).map(weight).collect();
        let deviation = checked.deviation(&weights, None, &checked.bytes.clone());
        let ratio = deviation / size.variance(uniform(256.0)).sqrt();
        assert!((0.85..1.08).contains(&ratio), "{ratio} of the model's, with {rows} rows");
    }
}

#[test]
fn keeps_to_the_model_with_the_largest_bytes_in_every_place() {
    let size = Size { matrices: 1, rows: 16384, pages: 1, lanes: 1 };
    let mut checked = Checked::new(size, || 0x80);
    let bytes = checked.bytes.clone();
    // Equal columns have nearly equal noise, so each product is only one sample.
    let squares = (0..24).map(|row| checked.deviation(&one_row(size, row), None, &bytes));
    let ratio = (squares.map(|x| x * x).sum::<f64>() / 24.0 / size.variance(16384.0)).sqrt();
    assert!((0.6..1.4).contains(&ratio), "{ratio} of the model's");
}

#[test]
fn multiplies_as_it_is_after_a_write_and_as_it_was_before() {
    let (size, mut random) =
        (Size { matrices: 2, rows: 1500, pages: 2, lanes: 4 }, fastrand::Rng::with_seed(2));
    let mut checked = Checked::new(size, || random.u8(..));
    let limit = 1.1 * size.variance(uniform(256.0)).sqrt();
    // The first write computes the hint, small ones add to it, and a large one starts afresh.
    for (count, changed) in [(2, 0..9), (1, 700..705), (9, 0..PAGE), (400, 0..PAGE), (3, 5..90)] {
        let before = checked.bytes.clone();
        let rows = (size.rows - count..size.rows).map(|row| {
            let mut bytes = checked.matrix.read(1, row, PAGE..2 * PAGE);
            assert_eq!(bytes, before[size.rows + row][PAGE..]);
            random.fill(&mut bytes[changed.clone()]);
            (row, bytes)
        });
        let undo = checked.write(Patch { matrix: 1, page: 1, rows: rows.collect() });
        let weights = one_row(size, size.rows - 1);
        assert!(checked.deviation(&weights, None, &checked.bytes.clone()) < limit);
        assert!(checked.deviation(&weights, Some(undo), &before) < limit);
    }
}
