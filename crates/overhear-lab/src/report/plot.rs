//! Draws a figure as SVG.

use std::io;

use plotters::prelude::*;

use super::figure::{Figure, Point};

const PLOT_WIDTH: u32 = 620;
const LEGEND_WIDTH: u32 = 270;
const HEIGHT: u32 = 420;
const FONT: (&str, u32) = ("sans-serif", 17);
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

pub fn svg(figure: &Figure) -> io::Result<String> {
    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, (PLOT_WIDTH + LEGEND_WIDTH, HEIGHT));
    draw(figure, &canvas.into_drawing_area()).map_err(io::Error::other)?;
    Ok(svg)
}

fn draw(
    figure: &Figure,
    canvas: &DrawingArea<SVGBackend, plotters::coord::Shift>,
) -> Result<(), DrawingAreaErrorKind<io::Error>> {
    canvas.fill(&WHITE)?;
    let (plot, legend) = canvas.titled(&figure.title, (FONT.0, 20))?.split_horizontally(PLOT_WIDTH);
    let shown = |point: &&Point| figure.x.can_show(point.x) && figure.y.can_show(point.mean);
    let all = || figure.lines.iter().flat_map(|line| &line.points).filter(shown);
    let x = figure.x.scale(all().map(|point| point.x));
    let y = figure.y.scale(all().flat_map(|point| [point.least, point.most]));
    let mut chart = ChartBuilder::on(&plot)
        .margin(12)
        .x_label_area_size(48)
        .y_label_area_size(72)
        .build_cartesian_2d(x, y)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(RGBColor(228, 228, 228))
        .label_style(FONT)
        .x_desc(&figure.x.label)
        .y_desc(&figure.y.label)
        .draw()?;

    for (number, line) in figure.lines.iter().enumerate() {
        let colour = COLOURS[number % COLOURS.len()];
        // Once the colours run out, hollow marks tell the lines apart.
        let mark = if number < COLOURS.len() { colour.filled() } else { colour.stroke_width(2) };
        // Earlier marks are larger, so that lines which coincide can all be seen.
        let radius = 6_usize.saturating_sub(number).max(3) as u32;
        let points = || line.points.iter().filter(shown);
        let means = || points().map(|point| (point.x, point.mean));
        let bar = |p: &Point| PathElement::new([(p.x, p.least), (p.x, p.most)], colour);
        chart.draw_series(LineSeries::new(means(), colour.stroke_width(2)))?;
        chart.draw_series(points().map(bar))?;
        chart.draw_series(means().map(|centre| Circle::new(centre, radius, mark)))?;

        let height = 24 + 24 * number as i32;
        legend.draw(&PathElement::new([(0, height), (24, height)], colour.stroke_width(2)))?;
        legend.draw(&Circle::new((12, height), radius, mark))?;
        legend.draw(&Text::new(line.label.as_str(), (32, height - 6), FONT))?;
    }
    canvas.present()
}
