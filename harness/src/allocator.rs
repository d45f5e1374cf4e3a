//! mimalloc, with a count of the bytes in use: the leak check's witness beside the engine's books.

use std::{
    alloc::{GlobalAlloc, Layout},
    sync::atomic::{AtomicIsize, Ordering},
};

use mimalloc::MiMalloc;

/// The global allocator that a castally program should set. Without it, nothing counts bytes.
pub struct Allocator;

/// A cache line each, so that threads seldom contend for one.
#[repr(align(64))]
struct Shard(AtomicIsize);

static SHARDS: [Shard; 64] = [const { Shard(AtomicIsize::new(0)) }; 64];

#[inline]
fn count(change: isize) {
    thread_local!(static ANCHOR: u8 = const { 0 });
    let thread = ANCHOR.with(|anchor| std::ptr::from_ref(anchor).addr() as u64);
    let shard = thread.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58;
    SHARDS[shard as usize].0.fetch_add(change, Ordering::Relaxed);
}

impl Allocator {
    /// The bytes that are allocated and not yet freed.
    pub fn bytes_in_use() -> u64 {
        SHARDS.iter().map(|shard| shard.0.load(Ordering::Relaxed)).sum::<isize>().max(0) as u64
    }

    /// Returns freed pages to the system now, and not after mimalloc's delay.
    pub(crate) fn purge() {
        mi_collect(true);
    }
}

// SAFETY: this is the signature in mimalloc.h, and the function has no precondition.
#[allow(unsafe_code)]
unsafe extern "C" {
    safe fn mi_collect(force: bool);
}

// SAFETY: every call goes to mimalloc unchanged, and counting neither allocates nor unwinds.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { MiMalloc.dealloc(pointer, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { MiMalloc.realloc(pointer, layout, size) }
    }
}
