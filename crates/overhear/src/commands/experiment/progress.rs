//! Shows the progress of an experiment or a simulation: as a bar on a terminal, and else as a line
//! now and then.

use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use overhear_control::{Control, Progress};

use crate::output;

/// The seconds between two lines of progress, where no bar can be drawn.
const LOG_SECONDS: u64 = 5;

/// Shows a bar while `work` runs.
pub fn with_progress<T>(work: impl FnOnce(&Control) -> T) -> T {
    let style = ProgressStyle::with_template("{wide_bar} {msg:36} {eta:>3} left");
    let bar = ProgressBar::no_length().with_style(style.expect("it is valid"));
    let control = Control::default().with_observer(observer(bar.clone()));
    let result = work(&control);
    bar.finish_and_clear();
    result
}

fn observer(bar: ProgressBar) -> impl Fn(Progress<'_>) + Send + Sync {
    let last_period = AtomicU64::new(0);
    move |Progress { stage, done, total }| {
        // Each stage runs at its own pace, so the estimate of the time left starts again.
        if done == 0 {
            bar.reset_eta();
        }
        let total = total.unwrap_or(done + 1);
        bar.set_length(total);
        bar.set_position(done);
        bar.set_message(stage.to_owned());
        // Where the bar cannot be drawn, a line now and then shows that the run is alive.
        let period = bar.elapsed().as_secs() / LOG_SECONDS;
        if bar.is_hidden() && last_period.fetch_max(period, Ordering::Relaxed) < period {
            output::note(format!("{}/{total}: {stage}", done + 1));
        }
    }
}
