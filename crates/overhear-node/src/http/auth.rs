//! Who is let in.

use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;

use super::{ApiError, Reply};
use crate::Error;

const COOKIE_SECONDS: u32 = 365 * 24 * 3600;

/// The secret that every call of the API needs.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// 128 bits from the operating system.
    pub fn random() -> Self {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).expect("the system has randomness");
        Self(format!("{:032x}", u128::from_ne_bytes(bytes)))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Token {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        (plain && text.len() >= 16).then(|| Self(text.into())).ok_or(Error::BadToken)
    }
}

pub(super) struct Gate {
    token: Token,
    /// Browsers share cookies between ports, so each server has a name of its own.
    cookie_name: String,
}

impl Gate {
    pub fn new(token: Token, port: u16) -> Self {
        Self { token, cookie_name: format!("overhear-{port}") }
    }

    /// Hashes compare in constant time.
    pub fn accepts(&self, token: &str) -> bool {
        blake3::hash(token.as_bytes()) == blake3::hash(self.token.0.as_bytes())
    }

    pub fn cookie(&self) -> String {
        let (name, token) = (&self.cookie_name, &self.token.0);
        format!("{name}={token}; Path=/api; Max-Age={COOKIE_SECONDS}; HttpOnly; SameSite=Strict")
    }

    fn has_bearer(&self, headers: &HeaderMap) -> bool {
        let given = text(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        given.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && self.accepts(token.trim())
        })
    }

    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        headers.get_all(COOKIE).iter().any(|line| {
            let line = String::from_utf8_lossy(line.as_bytes());
            let mut cookies = line.split(';').filter_map(|cookie| cookie.trim().split_once('='));
            cookies.any(|(name, value)| name == self.cookie_name && self.accepts(value))
        })
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// `SameSite` does not keep a cookie from the pages of another port on this host.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    match text(headers, "sec-fetch-site") {
        Some(site) => !matches!(site, "same-origin" | "none"),
        None => text(headers, ORIGIN.as_str()).is_some_and(|origin| {
            origin.split_once("://").map(|(_, host)| host) != text(headers, HOST.as_str())
        }),
    }
}

pub(super) async fn require_token(
    State(gate): State<Arc<Gate>>,
    request: Request,
    next: Next,
) -> Reply {
    let headers = request.headers();
    if !gate.has_bearer(headers) {
        if !gate.has_cookie(headers) {
            let advice = "the token is missing or wrong: open the link that `overhear serve` \
                printed, or send `Authorization: Bearer TOKEN`";
            return Err(ApiError::new(StatusCode::UNAUTHORIZED, advice));
        }
        if is_from_another_site(headers) {
            return Err(ApiError::new(StatusCode::FORBIDDEN, "another site may not use this API"));
        }
    }
    Ok(next.run(request).await)
}
