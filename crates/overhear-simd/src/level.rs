//! Finds the instruction sets of this machine, and chooses one for the whole process.

use std::sync::OnceLock;

use fearless_simd::Level;

/// The widest instruction set of this machine, or a narrower one that `OVERHEAR_SIMD` names
/// (`sse2`, `sse4.2` or `avx2`).
pub fn level() -> Level {
    static CHOSEN: OnceLock<Level> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let wanted = std::env::var("OVERHEAR_SIMD").unwrap_or_default();
        let named = levels().into_iter().find(|(name, _)| *name == wanted);
        if named.is_none() && !wanted.is_empty() {
            tracing::warn!(wanted, "OVERHEAR_SIMD names no instruction set of this machine");
        }
        named.map_or_else(Level::new, |(_, level)| level)
    })
}

/// Every instruction set that this machine has, with its name, narrowest first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let widest = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let known = [
        ("sse2", widest.as_sse2().map(Level::Sse2)),
        ("sse4.2", widest.as_sse4_2().map(Level::Sse4_2)),
        ("avx2", widest.as_avx2().map(Level::Avx2)),
        ("avx512", widest.as_avx512().map(Level::Avx512)),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let known = [("native", Some(widest))];
    known.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}
