use blindkv_access::known_keys::{KnownKeys, reveal, sealed_length};
use blindkv_access::{Error, RowKey};
use sha2::{Digest, Sha256};

use crate::support::{chunk, engine_key, open, rows};

fn row_key(table: &KnownKeys, key: &str) -> RowKey {
    RowKey(table.oprf.evaluate(&[Sha256::digest(key)]).unwrap()[0][..32].try_into().unwrap())
}

#[test]
fn puts_and_deletes_keep_their_own_row_keys_across_parallel_runs() {
    let table = KnownKeys::new(&[1; 32]).unwrap();
    let values: Vec<_> = (0..300).map(|length| vec![length as u8; length]).collect();
    let written: Vec<_> = (0..300)
        .map(|index| (format!("key {index}"), (index % 7 != 3).then_some(&values[index][..])))
        .collect();
    let sealed = rows(&table.seal(&table.admit(&chunk(&written)).unwrap()).unwrap());
    assert_eq!(sealed.len(), written.len());
    for (key, value) in &written {
        let row_key = row_key(&table, key);
        let length = sealed[&engine_key(key, &row_key)].as_ref().map(Vec::len);
        assert_eq!(length, value.map(|value| sealed_length(RowKey::BYTES + value.len())));
        if value.is_some() {
            assert_eq!(open(&sealed, key, &row_key).as_deref(), *value);
        }
    }
}

#[test]
fn admitting_can_be_undone_and_sealing_never_repeats() {
    let table = KnownKeys::new(&[1; 32]).unwrap();
    let written = chunk(&[("", Some(&[][..])), ("a", Some(&[0; 40]))]);
    let stored = table.admit(&written).unwrap();
    assert_eq!(reveal(&stored).unwrap(), written);
    assert_ne!(table.seal(&stored).unwrap(), table.seal(&stored).unwrap());
    assert!(table.seal(&[]).unwrap().is_empty());
}

#[test]
fn bad_input_is_refused() {
    let table = KnownKeys::new(&[1; 32]).unwrap();
    let written = chunk(&[("key", Some(b"value"))]);
    for length in 1..written.len() {
        assert_eq!(table.admit(&written[..length]), Err(Error::CutOffRow));
    }
    assert_eq!(table.seal(&written), Err(Error::ForeignRow));
    let identity = [0; 32];
    for blinded in [&identity[..], &[0xff; 32], &table.oprf.public_key()[..31]] {
        let response = table.oprf.blind_evaluate(blinded, &mut rand::thread_rng());
        assert_eq!(response, Err(Error::BadBlindedKey));
    }
}
