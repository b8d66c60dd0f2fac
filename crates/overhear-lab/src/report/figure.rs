//! The data of one plot: measurements, grouped into lines and averaged over runs.

use super::axis::Axis;

/// A plot of y against x, with one or more lines. If a line has several measurements at one x, as
/// from several seeds, their mean is drawn, with a bar from the least to the greatest.
#[derive(Clone, Debug)]
pub struct Figure {
    pub(super) name: String,
    pub(super) title: String,
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) lines: Vec<Curve>,
}

#[derive(Clone, Debug)]
pub(super) struct Curve {
    pub label: String,
    /// In the order of x.
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub x: f64,
    pub mean: f64,
    pub least: f64,
    pub most: f64,
    runs: u32,
}

impl Figure {
    /// Creates an empty figure. `name` is the stem of its file names.
    pub fn new(name: &str, title: &str, x: Axis, y: Axis) -> Self {
        Self { name: name.into(), title: title.into(), x, y, lines: Vec::new() }
    }

    /// Adds one measurement to the line `label`. One that is not finite is left out.
    pub fn add(&mut self, label: &str, x: f64, y: f64) {
        if !(x.is_finite() && y.is_finite()) {
            return;
        }
        let line = match self.lines.iter().position(|line| line.label == label) {
            Some(at) => &mut self.lines[at],
            None => self.lines.push_mut(Curve { label: label.into(), points: Vec::new() }),
        };
        match line.points.binary_search_by(|point| point.x.total_cmp(&x)) {
            Ok(at) => {
                let point = &mut line.points[at];
                point.runs += 1;
                point.mean += (y - point.mean) / f64::from(point.runs);
                (point.least, point.most) = (point.least.min(y), point.most.max(y));
            }
            Err(at) => line.points.insert(at, Point { x, mean: y, least: y, most: y, runs: 1 }),
        }
    }

    /// The rows of the figure's CSV file, one for each point.
    pub(super) fn rows(&self) -> Vec<Vec<String>> {
        let row = |label: &String, point: &Point| {
            let numbers = [point.x, point.mean, point.least, point.most, point.runs.into()];
            std::iter::once(label.clone()).chain(numbers.map(|x| (x as f32).to_string())).collect()
        };
        let lines = self.lines.iter();
        lines.flat_map(|line| line.points.iter().map(|point| row(&line.label, point))).collect()
    }
}
