//! Objects that every thread of the process shares, by number.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use napi::Result;
use napi_derive::napi;
use parking_lot::Mutex;

use crate::convert::failure;

/// Names a table, evaluation keys, a draft, a pin, a ticket or an epoch, until `release`.
#[napi]
pub type Handle = i64;

static NEXT: AtomicI64 = AtomicI64::new(1);
static OBJECTS: Mutex<BTreeMap<Handle, Arc<dyn Any + Send + Sync>>> = Mutex::new(BTreeMap::new());

pub fn insert(object: impl Any + Send + Sync) -> Handle {
    let handle = NEXT.fetch_add(1, Ordering::Relaxed);
    OBJECTS.lock().insert(handle, Arc::new(object));
    handle
}

pub fn get<T: Any + Send + Sync>(handle: Handle) -> Result<Arc<T>> {
    let object = OBJECTS.lock().get(&handle).cloned().and_then(|object| object.downcast().ok());
    object.ok_or_else(|| {
        failure("INTERNAL", format!("handle {handle} is released or of another kind"))
    })
}

/// Forgets a handle. Calls that already use the object keep it alive until they return.
#[napi]
pub fn release(handle: Handle) {
    // The statement ends, and the lock with it, before a large table is freed.
    let _object = OBJECTS.lock().remove(&handle);
}
