//! The native half of the Python package: arguments in, results out. `python/overhear` has the
//! other half, and the type stubs of this one.

mod arrays;
mod audio;
mod errors;
mod library;
mod running;
mod vectors;
mod warp;

/// The compiled part of overhear. Import its names from `overhear`.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::audio::{compare, feature_names, features, pitch};
    #[pymodule_export]
    use crate::library::Library;
    #[pymodule_export]
    use crate::vectors::VectorIndex;
    #[pymodule_export]
    use crate::warp::{
        dtw, dtw_many, dtw_path, dtw_search, envelope, lb_keogh, lb_outline, lb_sampled, lb_uniform,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
