//! A reader of sealed rows that shares no code with the crate.

use std::collections::HashMap;

use blindkv_access::RowKey;
use blindkv_rows::{Row, read_rows};
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

pub type Sealed = HashMap<Vec<u8>, Option<Vec<u8>>>;

pub fn chunk(rows: &[(impl AsRef<str>, Option<&[u8]>)]) -> Vec<u8> {
    let mut chunk = Vec::new();
    for (key, value) in rows {
        Row { key: key.as_ref().as_bytes(), value: *value }.append_to(&mut chunk);
    }
    chunk
}

pub fn rows(chunk: &[u8]) -> Sealed {
    let rows = read_rows(chunk).unwrap();
    let sealed: Sealed =
        rows.iter().map(|row| (row.key.into(), row.value.map(Vec::from))).collect();
    assert_eq!(sealed.len(), rows.len(), "the engines need distinct keys");
    sealed
}

pub fn engine_key(key: &str, row_key: &RowKey) -> Vec<u8> {
    [key.as_bytes(), &[0xff], &row_key.0[..16]].concat()
}

pub fn unseal(row_key: &RowKey, sealed: &[u8]) -> Option<Vec<u8>> {
    let cipher = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &row_key.0[16..]).unwrap());
    let nonce = Nonce::try_assume_unique_for_key(&sealed[..12]).unwrap();
    let mut rest = sealed[12..].to_vec();
    cipher.open_in_place(nonce, Aad::empty(), &mut rest).ok().map(|plaintext| plaintext.to_vec())
}

pub fn open(sealed: &Sealed, key: &str, row_key: &RowKey) -> Option<Vec<u8>> {
    let row = sealed.get(&engine_key(key, row_key))?.as_ref().unwrap();
    Some(unseal(row_key, row).expect("a row that is found opens"))
}
