//! Writes the log to standard error: warnings always, and more with `-v` or `OVERHEAR_LOG`.

use std::fmt::{self, Write};
use std::time::Instant;

use anyhow::{Context as _, Result};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::{advice, output};

const VARIABLE: &str = "OVERHEAR_LOG";
/// A filter's target is a prefix, so this one covers every crate of the workspace.
const OWN_TARGETS: &str = "overhear";

pub fn start(verbose: bool) -> Result<()> {
    let setting = std::env::var(VARIABLE).unwrap_or_default();
    let filter = filter(&setting, verbose)?;
    let is_detailed = verbose || !setting.is_empty();
    let printer = Printer { started: is_detailed.then(Instant::now) };
    let subscriber = tracing_subscriber::registry().with(printer).with(filter);
    Ok(tracing::subscriber::set_global_default(subscriber)?)
}

/// A bare level applies to overhear alone. Other crates log only if they are named, since what
/// they write has not been checked for secrets.
fn filter(setting: &str, verbose: bool) -> Result<Targets> {
    let named = match setting {
        "" => Targets::new(),
        _ => setting.parse().with_context(|| {
            format!("{VARIABLE} takes a level, or a list such as info,overhear_swarm=debug")
        })?,
    };
    let level = named.default_level().unwrap_or(LevelFilter::WARN);
    let level = if verbose { level.max(LevelFilter::DEBUG) } else { level };
    Ok(Targets::new().with_target(OWN_TARGETS, level).with_targets(named))
}

struct Printer {
    /// If it is set, each line starts with the seconds since then, and names its module.
    started: Option<Instant>,
}

impl<S: Subscriber> Layer<S> for Printer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = Line::default();
        event.record(&mut line);
        let text = advice::with_remedy(line.message, &line.code) + &line.fields;
        let metadata = event.metadata();
        let level = match *metadata.level() {
            Level::WARN => "warning".into(),
            level => level.as_str().to_lowercase(),
        };
        match self.started {
            None => output::note(format!("{level}: {text}")),
            Some(started) => {
                let seconds = started.elapsed().as_secs_f64();
                output::note(format!("{seconds:.3} {level} {}: {text}", metadata.target()));
            }
        }
    }
}

/// The parts of one event. A field named `code` is an error's code, and brings its remedy.
#[derive(Default)]
struct Line {
    message: String,
    code: String,
    fields: String,
}

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "code" => self.code = value.into(),
            _ => self.record_debug(field, &format_args!("{value}")),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let written = match field.name() {
            "message" => write!(self.message, "{value:?}"),
            name => write!(self.fields, " {name}={value:?}"),
        };
        if written.is_err() {
            self.fields += " (a value cannot be shown)";
        }
    }
}
