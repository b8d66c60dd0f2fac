//! A plot's axis: its label, the range that it shows, and its ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

/// How one of a figure's two quantities is shown.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) label: String,
    log: bool,
}

impl Axis {
    /// An axis that includes zero. The label should name the unit.
    pub fn linear(label: &str) -> Self {
        Self { label: label.into(), log: false }
    }

    /// A logarithmic axis. Values that are not positive appear only in the CSV file.
    pub fn log(label: &str) -> Self {
        Self { label: label.into(), log: true }
    }

    pub(super) fn can_show(&self, value: f64) -> bool {
        !self.log || value > 0.0
    }

    /// A scale that holds all of `values`, with a margin.
    pub(super) fn scale(&self, values: impl Iterator<Item = f64>) -> AxisScale {
        let start = if self.log { (f64::INFINITY, 0.0) } else { (0.0, 0.0) };
        let shown = values.filter(|&value| self.can_show(value));
        let (low, high) = shown.fold(start, |(low, high), x| (x.min(low), x.max(high)));
        let range = match self.log {
            true if low > high => 1.0..10.0,
            true => {
                // Pad by 4% of the decades shown, and widen a narrow range to hold some ticks.
                let margin = (high / low).powf(0.04).max(2.5 * low / high).max(1.05);
                low / margin..high * margin
            }
            false if low == high => 0.0..1.0,
            false => low * 1.04..high * 1.04,
        };
        AxisScale { range, log: self.log }
    }
}

/// Maps an axis' values to pixels for `plotters`, and chooses its ticks.
pub(super) struct AxisScale {
    range: Range<f64>,
    log: bool,
}

impl Ranged for AxisScale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let position = |value: f64| if self.log { value.ln() } else { value };
        let Range { start, end } = self.range;
        let share =
            (position(value.max(start)) - position(start)) / (position(end) - position(start));
        first + (share * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let max_ticks = hint.max_num_points();
        if !self.log {
            return RangedCoordf64::from(self.range.clone()).key_points(hint);
        }
        let decades = self.range.start.log10().floor() as i32..=self.range.end.log10() as i32;
        let ticks = |steps: &[f64]| -> Vec<f64> {
            let all = decades.clone().flat_map(|n| steps.iter().map(move |x| x * 10f64.powi(n)));
            all.filter(|tick| self.range.contains(tick)).collect()
        };
        let choices = [ticks(&[1.0, 2.0, 5.0]), ticks(&[1.0, 3.0]), ticks(&[1.0])];
        choices.into_iter().find(|ticks| ticks.len() <= max_ticks).unwrap_or_default()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for AxisScale {
    fn format(value: &f64) -> String {
        short_number(*value)
    }
}

/// Three significant digits, with k, M or G for large numbers: 0.0123, 45.7, 20k.
pub fn short_number(value: f64) -> String {
    let prefixes = [(1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")];
    let prefix = prefixes.into_iter().find(|(from, ..)| value.abs() >= *from);
    let (_, unit, letter) = prefix.unwrap_or((0.0, 1.0, ""));
    let rounded: f64 = format!("{:.2e}", value / unit).parse().unwrap_or(value);
    format!("{rounded}{letter}")
}
