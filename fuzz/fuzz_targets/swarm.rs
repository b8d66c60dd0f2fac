//! Tickets, and the messages of membership.
#![no_main]

use overhear_swarm::{Ticket, is_message};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    is_message(bytes);
    if let Ok(ticket) = String::from_utf8_lossy(bytes).parse::<Ticket>() {
        assert!(ticket.to_string().parse::<Ticket>().is_ok());
    }
});
