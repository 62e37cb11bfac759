//! The engines and row encryption as a Node addon, whose TypeScript types are made from these files.
//!
//! Every call is synchronous and may come from any thread: objects live once in the process, behind
//! handles. Failures are `Error`s whose message is `CODE: text`.

// Node calls the exports, and a test build leaves their registration out.
#![cfg(not(test))]

mod convert;
mod engines;
mod grants;
mod handles;
mod known_keys;
mod lookups;
mod memory;
mod tables;
