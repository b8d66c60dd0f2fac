//! Prefetches memory into the cache, so that a scan does not wait for it.

use fearless_simd::Simd;

/// Asks the processor to start loading `bytes`, which are whole cache lines.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn prefetch<S: Simd>(simd: S, bytes: &[u8]) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    fearless_simd::kernel!(
        #[inline(always)]
        fn line(_sse2: Sse2, address: *const i8) {
            _mm_prefetch::<_MM_HINT_T0>(address)
        }
    );
    if let Some(sse2) = simd.level().as_sse2() {
        for bytes in bytes.as_chunks::<{ super::parameters::CACHE_LINE }>().0 {
            line(sse2, bytes.as_ptr().cast());
        }
    }
}

/// Stable Rust has no prefetch for other processors.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn prefetch<S: Simd>(_: S, _: &[u8]) {}
