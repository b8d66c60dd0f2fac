//! The remedy for each error, in the command line's terms. The libraries' errors state only facts.

use std::fmt::Display;

/// What to do about the error with this code, as the end of a sentence.
fn remedy(code: &str) -> Option<&'static str> {
    Some(match code {
        "no_swarm" => "run `overhear peer invite`, or `overhear peer join TICKET`",
        "already_joined" => "run `overhear peer leave` first",
        "removed" => "run `overhear peer leave` for a new key, and ask for a new ticket",
        "shared_key" => "run `overhear peer rekey` on one of the two",
        "bad_ticket" => "copy all that `overhear peer invite` printed",
        "no_such_ticket" => "see `overhear peer tickets`",
        "too_many_tickets" => "cancel some with `overhear peer cancel`",
        "ticket_refused" => "ask for a new one",
        "inviter_offline" => {
            "it must run `overhear serve`, and on another network you both need --relay"
        }
        "needs_relay" => "give that address to --relay",
        "relay_unreachable" => "check its address, or do without it by `--relay off`",
        "no_such_member" => "see `overhear peer list`",
        "ambiguous_name" => "take an id from `overhear peer list`",
        "removes_itself" => "use `overhear peer leave`",
        "peers_in_use" => "start `overhear serve`, which commands can share",
        "cannot_listen_for_peers" => "choose another address with --peer-listen",
        "cannot_listen" => "choose another address with --listen",
        "server_unresponsive" => "if `overhear serve` is suspended, resume it or end it",
        "download_interrupted" => "run the same command to go on",
        _ => return None,
    })
}

/// An error's sentence, followed by its remedy if there is one.
pub fn with_remedy(sentence: impl Display, code: &str) -> String {
    match remedy(code) {
        Some(remedy) => format!("{sentence}: {remedy}"),
        None => sentence.to_string(),
    }
}

/// The same for the error that ended a command.
pub fn explain(error: &anyhow::Error) -> String {
    let code = None
        .or_else(|| error.downcast_ref().map(overhear_library::Error::code))
        .or_else(|| error.downcast_ref().map(overhear_swarm::Error::code))
        .or_else(|| error.downcast_ref().map(overhear_node::Error::code))
        .or_else(|| error.downcast_ref().map(overhear_node::client::Error::code));
    with_remedy(error, code.unwrap_or_default())
}
