//! The vectors that the SDK is also held to.

use blindkv_access::grants::ratchet::{node_at, nodes_from, row_key};
use blindkv_access::known_keys::KnownKeys;
use blindkv_access::oprf::Oprf;
use rand::{CryptoRng, RngCore};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{chunk, rows};

fn vectors(name: &str) -> Value {
    let text = include_str!("../../../../../../shared/test/vectors/access.json");
    serde_json::from_str::<Value>(text).unwrap()[name].take()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

fn list(value: &Value) -> Vec<Vec<u8>> {
    value.as_array().unwrap().iter().map(bytes).collect()
}

/// Yields the RFC's scalar where the proof asks for a random one.
struct FixedScalar(Vec<u8>);

impl CryptoRng for FixedScalar {}
impl RngCore for FixedScalar {
    fn next_u32(&mut self) -> u32 {
        unreachable!()
    }
    fn next_u64(&mut self) -> u64 {
        unreachable!()
    }
    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        bytes.fill(0);
        bytes[..32].copy_from_slice(&self.0);
    }
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand::Error> {
        self.fill_bytes(bytes);
        Ok(())
    }
}

#[test]
fn the_oprf_is_rfc_9497() {
    let rfc = vectors("rfc9497");
    let oprf = Oprf::derive(&bytes(&rfc["seed"]), &bytes(&rfc["keyInfo"])).unwrap();
    assert_eq!(oprf.public_key().to_vec(), bytes(&rfc["publicKey"]));
    let vectors = rfc["vectors"].as_array().unwrap();
    assert_eq!(vectors.len(), 3);
    for vector in vectors {
        let outputs = oprf.evaluate(&list(&vector["inputs"])).unwrap();
        assert_eq!(outputs.concat(), list(&vector["outputs"]).concat());
        let mut scalar = FixedScalar(bytes(&vector["proofRandomScalar"]));
        let response = oprf.blind_evaluate(&list(&vector["blinded"]).concat(), &mut scalar);
        let expected = [list(&vector["evaluated"]).concat(), bytes(&vector["proof"])].concat();
        assert_eq!(response.unwrap(), expected);
    }
}

#[test]
fn a_known_key_is_stored_as_its_row_key_and_its_value() {
    let vector = vectors("knownKeys");
    let key = vector["key"].as_str().unwrap();
    let table = KnownKeys::new(&bytes(&vector["seed"])).unwrap();
    assert_eq!(table.oprf.public_key().to_vec(), bytes(&vector["publicKey"]));
    let stored = rows(&table.admit(&chunk(&[(key, Some(b"value"))])).unwrap());
    assert_eq!(stored[key.as_bytes()], Some([bytes(&vector["rowKey"]), b"value".into()].concat()));
}

#[test]
fn the_ratchet_gives_the_shared_nodes_and_row_keys() {
    for vector in vectors("ratchet").as_array().unwrap() {
        let seed = bytes(&vector["seed"]).try_into().unwrap();
        let [first, epoch] = ["firstEpoch", "epoch"].map(|at| vector[at].as_u64().unwrap() as u32);
        assert_eq!(nodes_from(seed, first.try_into().unwrap()), bytes(&vector["nodes"]));
        let digest = Sha256::digest(vector["key"].as_str().unwrap());
        let derived = row_key(&node_at(seed, epoch), epoch, &digest);
        assert_eq!(derived.0.to_vec(), bytes(&vector["rowKey"]));
    }
}
