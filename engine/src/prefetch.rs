//! Asks the processor for memory that will be needed shortly, without waiting for it.

const CACHE_LINE: usize = 64;

#[inline]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    let (start, size) = (std::ptr::from_ref(value).cast::<i8>(), size_of_val(value));
    (0..size).step_by(CACHE_LINE).for_each(|offset| line(start.wrapping_add(offset)));
    line(start.wrapping_add(size.saturating_sub(1)));
}

#[inline]
#[allow(unsafe_code, unused_variables)]
fn line(address: *const i8) {
    // SAFETY: every x86-64 processor has the instruction, and it reads nothing and cannot fault.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
}
