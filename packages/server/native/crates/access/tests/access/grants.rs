//! A hostile client may learn every sealed row, so these tests give it whole epochs.

use std::collections::{BTreeMap, HashSet};

use blindkv_access::Error;
use blindkv_access::grants::ratchet::{Node, node_at, nodes_from, row_key};
use blindkv_access::grants::{Change, Epoch, Outcome, Rules, Widths, sealed_lengths};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Sealed, chunk, open, rows, unseal};

const ROWS: &[(&str, Option<&[u8]>)] = &[("a", Some(b"A")), ("b", Some(b"B\0")), ("c", Some(b""))];

fn apply(rules: &mut Rules, epoch: u32, change: Value) -> Result<Outcome, Error> {
    rules.apply(serde_json::from_value::<Change>(change).unwrap(), epoch.try_into().unwrap())
}

fn grant(rules: &mut Rules, epoch: u32, keys: &[&str], groups: &[&str]) -> Vec<Node> {
    let outcome = apply(rules, epoch, json!({ "kind": "grant", "keys": keys, "groups": groups }));
    outcome.unwrap().grants[0].as_chunks().0.to_vec()
}

fn set_group(rules: &mut Rules, name: &str, keys: &[&str]) {
    let change =
        json!({ "kind": "editGroup", "name": name, "replace": true, "add": keys, "remove": [] });
    apply(rules, 1, change).unwrap();
}

fn seal(rules: &Rules, number: u32, stored: &[(&str, Option<&[u8]>)]) -> Sealed {
    seal_with(&[number as u8; 32], rules, number, stored)
}

fn seal_with(
    seed: &[u8; 32],
    rules: &Rules,
    number: u32,
    stored: &[(&str, Option<&[u8]>)],
) -> Sealed {
    let rules = Rules::decode(&rules.encode().unwrap()).unwrap();
    let epoch = Epoch::new(rules, number, Widths(vec![256]), seed);
    rows(&[epoch.seal(&chunk(stored)).unwrap(), epoch.finish(|_| true).unwrap()].concat())
}

/// Everything that opens, for any key, under any node within three bits of a grant's.
fn readable(grant: &[Node], number: u32, sealed: &Sealed) -> Vec<(&'static str, Vec<u8>)> {
    let nodes: HashSet<_> =
        grant.iter().flat_map(|&node| (0..8).map(move |path| node_at(node, path))).collect();
    let mut opened = Vec::new();
    for key in ["a", "b", "c", "absent"] {
        for row_key in nodes.iter().map(|node| row_key(node, number, &Sha256::digest(key))) {
            for mut plaintext in sealed.values().flatten().filter_map(|row| unseal(&row_key, row)) {
                assert_eq!(open(sealed, key, &row_key).as_ref(), Some(&plaintext));
                plaintext.truncate(plaintext.iter().rposition(|&b| b != 0).map_or(0, |at| at + 1));
                opened.push((key, plaintext));
            }
        }
    }
    opened
}

fn histogram(sealed: &Sealed) -> Vec<(usize, usize)> {
    let mut counts = BTreeMap::new();
    sealed.values().flatten().for_each(|row| *counts.entry(row.len()).or_default() += 1);
    counts.into_iter().collect()
}

#[test]
fn a_grant_opens_its_row_from_its_epoch_until_it_is_revoked() {
    let mut rules = Rules::default();
    grant(&mut rules, 1, &["a"], &[]);
    let token = grant(&mut rules, 3, &["a"], &[]);
    for number in 1..7 {
        let expected = if number < 3 { vec![] } else { vec![("a", b"A\x01".to_vec())] };
        assert_eq!(readable(&token, number, &seal(&rules, number, ROWS)), expected);
    }
    apply(&mut rules, 7, json!({ "kind": "revoke", "keys": ["a"], "groups": [] })).unwrap();
    let renewed = grant(&mut rules, 7, &["a"], &[]);
    let sealed = seal(&rules, 7, ROWS);
    assert_eq!(readable(&token, 7, &sealed), []);
    assert_eq!(readable(&renewed, 7, &sealed).len(), 1);
}

#[test]
fn no_node_of_a_grant_leads_to_an_earlier_epoch() {
    let seed = [5; 16];
    for first in 1..64u32 {
        let grant = nodes_from(seed, first.try_into().unwrap());
        let reached: HashSet<Node> = (grant.as_chunks().0.iter())
            .flat_map(|&node| (0..64).map(move |path| node_at(node, path)))
            .collect();
        for epoch in 0..128 {
            assert_eq!(reached.contains(&node_at(seed, epoch)), epoch >= first);
        }
    }
}

#[test]
fn a_group_opens_its_keys_and_marks_the_absent_ones() {
    let mut rules = Rules::default();
    set_group(&mut rules, "gold", &["b", "c", "absent"]);
    let (gold, own) = (grant(&mut rules, 2, &[], &["gold"]), grant(&mut rules, 2, &["b"], &[]));
    let b = ("b", b"B\0\x01".to_vec());
    let all = [b.clone(), ("c", vec![1]), ("absent", vec![])];
    assert_eq!(readable(&gold, 2, &seal(&rules, 2, ROWS)), all);

    let change = json!({ "kind": "revoke", "keys": ["c"], "groups": [] });
    let outcome = apply(&mut rules, 3, change).unwrap();
    assert_eq!((outcome.not_granted, outcome.open_groups), (vec!["c".into()], vec!["gold".into()]));
    apply(&mut rules, 3, json!({ "kind": "revoke", "keys": [], "groups": ["gold"] })).unwrap();
    let sealed = seal(&rules, 3, ROWS);
    assert_eq!(readable(&gold, 3, &sealed), []);
    assert_eq!(readable(&own, 3, &sealed), [b]);
}

#[test]
fn epochs_look_alike_whatever_changed() {
    let mut rules = Rules::default();
    grant(&mut rules, 1, &["a"], &[]);
    let changed = [("a", Some(&[7; 256][..])), ("d", Some(b"new")), ("e", Some(b"")), ROWS[2]];
    let epochs = [seal(&rules, 1, ROWS), seal(&rules, 2, ROWS), seal(&rules, 3, &changed)];
    assert!(epochs.iter().all(|sealed| histogram(sealed) == [(285, 64)]));
    let keys: HashSet<_> = epochs.iter().flat_map(Sealed::keys).collect();
    let rows = epochs.iter().flat_map(Sealed::values).flatten();
    let nonces: HashSet<_> = rows.map(|row| &row[..12]).collect();
    assert_eq!((keys.len(), nonces.len()), (3 * 64, 3 * 64));
}

#[test]
fn an_epoch_follows_from_its_seed_and_no_nonce_seals_two_values() {
    let mut rules = Rules::default();
    grant(&mut rules, 1, &["a", "absent"], &[]);
    let sealed = seal_with(&[1; 32], &rules, 1, ROWS);
    assert_eq!(seal_with(&[1; 32], &rules, 1, &[ROWS[2], ROWS[0], ROWS[1]]), sealed);

    let nonces = |sealed: &Sealed| -> HashSet<_> {
        sealed.values().flatten().map(|row| row[..12].to_vec()).collect()
    };
    assert!(nonces(&seal_with(&[2; 32], &rules, 1, ROWS)).is_disjoint(&nonces(&sealed)));
    let changed = seal_with(&[1; 32], &rules, 1, &[("a", Some(b"other")), ROWS[1], ROWS[2]]);
    assert_eq!(nonces(&changed).difference(&nonces(&sealed)).count(), 1);
}

#[test]
fn a_shard_gets_its_own_marks_and_dummies() {
    let mut rules = Rules::default();
    set_group(&mut rules, "gold", &["a", "b"]);
    let in_shard = |key: &[u8]| key[0].is_multiple_of(2);
    let sealed = rows(&Epoch::new(rules, 1, Widths(vec![256]), &[0; 32]).finish(in_shard).unwrap());
    assert_eq!(sealed.len(), 64);
    assert!(sealed.keys().all(|key| in_shard(key)));
    assert!(sealed.keys().any(|key| key.starts_with(b"b\xff")));
}

#[test]
fn the_estimate_covers_overlapping_groups() {
    let keys: Vec<_> = (0..3000).map(|index| index.to_string()).collect();
    let keys: Vec<_> = keys.iter().map(String::as_str).collect();
    let stored: Vec<_> = keys[..2500].iter().map(|&key| (key, Some(&b"value"[..]))).collect();
    let mut rules = Rules::default();
    set_group(&mut rules, "gold", &keys);
    set_group(&mut rules, "silver", &keys[..1000]);
    let [(length, rows)] = histogram(&seal(&rules, 1, &stored))[..] else { panic!() };
    let estimate = sealed_lengths(rules.census(), Widths(vec![256]), &[(5, 2500)], 1);
    assert_eq!((length, rows), (estimate[0].0, 4032));
    assert!((rows..rows + 1024).contains(&estimate[0].1));
}

#[test]
fn a_change_that_names_an_unknown_group_does_nothing() {
    let mut rules = Rules::default();
    grant(&mut rules, 1, &["a"], &[]);
    let before = rules.encode();
    for kind in ["grant", "revoke", "deleteGroup"] {
        let change = json!({ "kind": kind, "keys": ["a", "b"], "groups": ["x"], "name": "x" });
        assert_eq!(apply(&mut rules, 2, change).err(), Some(Error::UnknownGroup("x".into())));
    }
    assert_eq!(rules.encode(), before);
}

#[test]
fn rules_in_the_first_stored_format_still_open() {
    let stored = [&[1, 1, 1, b'a'][..], &[3; 16], &[1, 1, b'g'], &[4; 16], &[1, 1, b'b']].concat();
    let mut rules = Rules::decode(&stored).unwrap();
    assert_eq!(grant(&mut rules, 1, &["a"], &[])[0], node_at([3; 16], 1));
    assert_eq!(grant(&mut rules, 1, &[], &["g"])[0], node_at([4; 16], 1));
    assert_eq!(rules.encode().unwrap(), stored);
    assert!(Rules::decode(&[2, 0, 0]).is_err());
}
