//! The remedy for each error, in the command line's terms. The libraries' errors state only facts.

use std::fmt::Display;

use overhear_library::OptionError;
use serde::Serialize;

/// What to do about the error with this code, as the end of a sentence.
fn remedy(code: &str) -> Option<&'static str> {
    Some(match code {
        "damaged" => "run `overhear check --repair`",
        "too_long" => "choose a part with --from and --to",
        "stream_too_large" => "name a file, or use `scan` for a stream",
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

/// The error that ended a command.
#[derive(Serialize)]
pub struct Failure {
    /// The cause and its remedy.
    pub error: String,
    code: String,
}

impl From<&anyhow::Error> for Failure {
    fn from(error: &anyhow::Error) -> Self {
        let option = error.downcast_ref().or_else(|| match error.downcast_ref()? {
            overhear_library::Error::Option(error) => Some(error),
            _ => None,
        });
        if let Some(OptionError { option, problem }) = option {
            let error = format!("--{} {problem}", option.replace('_', "-"));
            return Self { error, code: OptionError::CODE.into() };
        }
        let code = None
            .or_else(|| error.downcast_ref().map(overhear_library::Error::code))
            .or_else(|| error.downcast_ref().map(overhear_swarm::Error::code))
            .or_else(|| error.downcast_ref().map(overhear_node::Error::code))
            .or_else(|| error.downcast_ref().map(overhear_node::client::Error::code))
            .or_else(|| error.is::<std::io::Error>().then_some("io"))
            .unwrap_or("failed");
        Self { error: with_remedy(error, code), code: code.into() }
    }
}
