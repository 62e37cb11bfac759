//! The shared package checks the same file.

use std::sync::LazyLock;

use blindkv_engines::bucket::BucketEngine;
use blindkv_engines::equality::{EqualityEngine, Simd};
use blindkv_engines::presets::{FORMAT, PRESETS};
use blindkv_engines::scores::ScoresEngine;
use blindkv_engines::{Engine, KeyHash, Layout, Salt, Shape, shard_of};
use blindkv_ring::{Kernel, Limb};
use hex::FromHex;
use serde_json::{Value, from_value, json};

static VECTORS: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../../shared/test/vectors/engines.json")).unwrap()
});

#[test]
fn hashes_keys() {
    let salt = Salt::from_hex(VECTORS["salt"].as_str().unwrap()).unwrap();
    let counts: Vec<usize> = from_value(VECTORS["shardCounts"].clone()).unwrap();
    for expected in VECTORS["keys"].as_array().unwrap() {
        let key = hex::decode(expected["key"].as_str().unwrap()).unwrap();
        let hash = KeyHash::new(&salt, &key);
        let actual = json!({
            "key": hex::encode(&key),
            "fingerprint": ([0, 16, 32, 48].map(|shift| (hash.fingerprint >> shift) as u16)),
            "row": hash.row,
            "column": hash.column,
            "tag": hex::encode(hash.tag),
            "maskKey": hex::encode(hash.mask_key),
            "shards": Vec::from_iter(counts.iter().map(|&count| shard_of(&key, count))),
        });
        assert_eq!(&actual, expected);
    }
}

#[test]
fn sizes_queries_replies_and_keys() {
    let kernel = Kernel::supported().next().unwrap();
    for expected in VECTORS["layouts"].as_array().unwrap() {
        let bytes = |name: &str| expected[name].as_u64().unwrap() as usize;
        let layout: Layout = from_value(expected["layout"].clone()).unwrap();
        let engine: Box<dyn Engine> = match layout.shape {
            Shape::Bucket { .. } => Box::new(BucketEngine::new(kernel)),
            Shape::Scores(_) => Box::new(ScoresEngine::new(kernel)),
            Shape::Equality(_) => {
                let evaluator = Simd::new(PRESETS[&layout.preset].clone(), kernel);
                Box::new(EqualityEngine::new(evaluator, kernel))
            }
        };
        assert_eq!(engine.query_bytes(&layout), bytes("queryBytes"));
        assert!(engine.load_keys(&vec![0; bytes("evaluationKeyBytes")]).is_ok());

        let (count, level) = engine.result_size(&layout);
        let zero = [(); 2].map(|()| vec![Limb::zero(engine.ring().degree); level]);
        let lengths = (1..=engine.keys_per_reply(&layout)).map(|keys| {
            let mut reply = Vec::new();
            engine.write_reply(&layout, &vec![vec![zero.clone(); count]; keys], &mut reply);
            reply.len() + FORMAT.checksum_bytes
        });
        assert_eq!(json!(Vec::from_iter(lengths)), expected["replyBytes"]);
    }
}
