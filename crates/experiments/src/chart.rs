//! A sheet as an SVG figure: a grid of panels above one legend.

use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::prelude::*;
use recuse_core::error::{Code, Result};
use recuse_formats::write_atomically;

use crate::sheet::{Sheet, text};

const PANEL: (u32, u32) = (380, 290);
const LEGEND_ENTRY: (i32, i32) = (190, 22);
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ too.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 0, 0),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(204, 121, 167),
    RGBColor(213, 94, 0),
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Marks {
    Points,
    Lines,
    /// `x` holds names.
    Bars,
}

/// A column of the sheet, and what to call it.
pub type Axis = (&'static str, &'static str);

pub struct Chart {
    /// The file's name, without `.svg`.
    pub name: &'static str,
    pub panels: &'static [&'static str],
    pub series: &'static [&'static str],
    pub x: Axis,
    /// Each panel is drawn once for each of these.
    pub y: &'static [Axis],
    pub marks: Marks,
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl Chart {
    pub fn write(&self, sheet: &Sheet, folder: &Path) -> Result<()> {
        write_atomically(&folder.join(format!("{}.svg", self.name)), self.svg(sheet)?.as_bytes())
    }

    pub fn svg(&self, sheet: &Sheet) -> Result<String> {
        let mut svg = String::new();
        self.draw(sheet, &mut svg)
            .map_err(|cause| Code::Internal.because(format!("cannot draw {}: {cause}", self.name)))?;
        Ok(svg)
    }

    fn draw(&self, sheet: &Sheet, svg: &mut String) -> Drawn {
        let panels = sheet.groups(self.panels);
        let series = sheet.groups(self.series).into_keys().collect_vec();
        let panels = panels.iter().cartesian_product(self.y).collect_vec();
        let columns = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
        let rows = panels.len().div_ceil(columns);
        let width = PANEL.0 * columns as u32;
        let per_line = width as i32 / LEGEND_ENTRY.0;
        let height = PANEL.1 * rows as u32;
        let legend_height = (series.len().div_ceil(per_line as usize) as i32 * LEGEND_ENTRY.1 + 10) as u32;
        let root = SVGBackend::with_string(svg, (width, height + legend_height)).into_drawing_area();
        root.fill(&WHITE)?;
        let (grid, legend) = root.split_vertically(height);
        for (area, &((title, part), &y)) in grid.split_evenly((rows, columns)).iter().zip(&panels) {
            self.panel(area, &title.join(", "), part, y, &series)?;
        }
        for (number, name) in (0..).zip(&series) {
            let x = number % per_line * LEGEND_ENTRY.0 + 24;
            let y = number / per_line * LEGEND_ENTRY.1 + 12;
            legend.draw(&Polygon::new(
                marker(number as usize).map(|(dx, dy)| (x + dx, y + dy)).collect_vec(),
                colour(number as usize),
            ))?;
            // A bare number says nothing without its column's name.
            let label = match (self.series, name.join(" ").trim()) {
                ([column], text) if text.parse::<f64>().is_ok() => format!("{column} {text}"),
                (_, text) => text.to_owned(),
            };
            legend.draw(&Text::new(label, (x + 12, y - 5), (FONT, 15)))?;
        }
        root.present()
    }

    fn panel(
        &self,
        area: &Area,
        title: &str,
        sheet: &Sheet,
        (y_column, y_name): Axis,
        series: &[Vec<String>],
    ) -> Drawn {
        let names = sheet.groups(&[self.x.0]).into_keys().flatten().collect_vec();
        let points = |part: &Sheet| -> Vec<(f64, f64)> {
            let x = |value| match self.marks {
                Marks::Bars => names.iter().position(|name| *name == text(value)).map(|place| place as f64),
                Marks::Points | Marks::Lines => value.as_f64(),
            };
            part.0.iter().filter_map(|record| x(&record[self.x.0]).zip(record[y_column].as_f64())).collect()
        };
        let (xs, ys): (Vec<f64>, Vec<f64>) = points(sheet).into_iter().unzip();
        let bars = self.marks == Marks::Bars;
        let (x, y) = if bars { (-0.5..names.len() as f64 - 0.5, from_zero(&ys)) } else { (padded(&xs), padded(&ys)) };
        let mut builder = ChartBuilder::on(area);
        builder.caption(title, (FONT, 17)).margin(12).x_label_area_size(40).y_label_area_size(58);
        let mut chart = builder.build_cartesian_2d(x, y)?;
        let name_at = |x: &f64| {
            names.get(x.round() as usize).filter(|_| (x - x.round()).abs() < 0.01).cloned().unwrap_or_default()
        };
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(self.x.1).y_desc(y_name).x_labels(6).y_labels(6).label_style((FONT, 14));
        mesh.max_light_lines(0).bold_line_style(RGBColor(228, 228, 228));
        if bars {
            mesh.disable_x_mesh().x_labels(2 * names.len() + 1).x_label_formatter(&name_at);
        }
        mesh.draw()?;

        for (name, part) in sheet.groups(self.series) {
            let number = series.iter().position(|known| *known == name).unwrap_or(0);
            let points = points(&part);
            if bars {
                let width = 0.8 / series.len() as f64;
                let left = -0.4 + 0.8 * number as f64 / series.len() as f64;
                let bar = |&(x, y): &(f64, f64)| {
                    Rectangle::new([(x + left, 0.0), (x + left + width * 0.9, y)], colour(number))
                };
                chart.draw_series(points.iter().map(bar))?;
                continue;
            }
            if self.marks == Marks::Lines {
                chart.draw_series(LineSeries::new(points.iter().copied(), colour(number).stroke_width(2)))?;
            }
            chart.draw_series(
                points
                    .iter()
                    .map(|&at| EmptyElement::at(at) + Polygon::new(marker(number).collect_vec(), colour(number))),
            )?;
        }
        Ok(())
    }
}

fn colour(series: usize) -> ShapeStyle {
    COLOURS[series % COLOURS.len()].filled()
}

/// The corners of a diamond, a square or a triangle, in pixels from its centre.
fn marker(series: usize) -> impl Iterator<Item = (i32, i32)> {
    let shapes: [&[(i32, i32)]; 3] =
        [&[(0, -6), (6, 0), (0, 6), (-6, 0)], &[(-4, -4), (4, -4), (4, 4), (-4, 4)], &[(0, -6), (6, 5), (-6, 5)]];
    shapes[series % shapes.len()].iter().copied()
}

fn from_zero(values: &[f64]) -> Range<f64> {
    let Range { start, end } = padded(&[values, &[0.0]].concat());
    if values.iter().all(|&value| value >= 0.0) { 0.0..end } else { start..end }
}

fn padded(values: &[f64]) -> Range<f64> {
    let (low, high) = values.iter().copied().minmax().into_option().unwrap_or((0.0, 1.0));
    let margin = ((high - low) * 0.08).max(high.abs() * 0.01).max(1e-6);
    low - margin..high + margin
}
