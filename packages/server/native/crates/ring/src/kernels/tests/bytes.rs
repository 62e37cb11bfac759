use crate::Kernel;
use crate::torus::{ByteMatrix, PANEL, Torus};

#[test]
fn multiplies_bytes_by_any_number_of_vectors() {
    let mut random = fastrand::Rng::with_seed(1);
    for kernel in Kernel::supported() {
        let torus = Torus::new(1024, kernel);
        for (rows, count, extreme) in [
            (1, 1, None),
            (530, 3, None),
            (9000, 5, None),
            (999, 2, Some(i8::MIN)),
            (999, 0, None),
            (999, 1, Some(i8::MAX)),
        ] {
            let bytes =
                Vec::from_iter((0..2 * PANEL * rows).map(|_| extreme.unwrap_or(random.i8(..))));
            let mut scalar = |_| if extreme.is_some() { 0xff_ffff } else { random.u32(..1 << 24) };
            let vectors: Vec<Vec<u32>> =
                (0..count).map(|_| (0..rows).map(&mut scalar).collect()).collect();
            let mut matrix = ByteMatrix::new(rows, 2).unwrap();
            for (panel, bytes) in matrix.panels_mut().zip(bytes.chunks(PANEL * rows)) {
                for (at, &byte) in bytes.iter().enumerate() {
                    let (column, row) = (at / rows, at % rows);
                    panel[row / 4][column] |= u32::from(byte as u8) << (row % 4 * 8);
                }
            }
            let expected = vectors.iter().map(|vector| {
                let product = |(&byte, &scalar): (&i8, &u32)| i64::from(byte) * i64::from(scalar);
                let sums =
                    bytes.chunks(rows).map(|x| x.iter().zip(vector).map(product).sum::<i64>());
                Vec::from_iter(sums.map(|sum| (sum << 8) as i32))
            });
            let sums = matrix.multiply(&torus, &Vec::from_iter(vectors.iter().map(Vec::as_slice)));
            assert_eq!(sums, Vec::from_iter(expected), "{kernel:?}, {rows} rows");
        }
    }
}
