//! The overlay's messages, and the queries and labels within them. A query that parses is run.
#![no_main]

mod samples;

use std::sync::LazyLock;
use std::time::Duration;

use overhear_exchange::{Candidates, Label, Rung, likeness};
use overhear_library::{Control, Library, Scope};
use overhear_overlay::{Overlay, PeerId, Profiles};

static LIBRARY: LazyLock<(tempfile::TempDir, Library)> = LazyLock::new(samples::indexed);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (me, other) = (PeerId([0; 32]), PeerId([1; 32]));
    let mut overlay = Overlay::new(me, 1, likeness, Profiles::default());
    overlay.set_neighbour(other, true);
    overlay.handle_message(Duration::ZERO, other, bytes).ok();
    overlay.handle_timeout(Duration::from_secs(1000));
    while overlay.poll().is_some() {}

    Label::parse(bytes).ok();
    if let Ok(rung) = Rung::parse(bytes) {
        likeness(bytes, bytes);
        let everything = Candidates::Scope(Scope::Everything);
        rung.judge(&LIBRARY.1, everything, &Default::default(), &Control::default()).ok();
    }
});
