//! Who is shown what: a chart of the categories' gaps, and tables of the widest.

use itertools::Itertools;
use maud::{Markup, html};
use recuse_core::audit::{Estimate, Exposure, ExposureRow};

use super::markup::table;

/// The chart's layout, in pixels.
const WIDTH: f64 = 760.0;
const LABEL_WIDTH: f64 = 230.0;
const FIGURE_WIDTH: f64 = 150.0;
const ROW_HEIGHT: f64 = 24.0;
const MAX_LABEL_CHARS: usize = 18;
const BEFORE_COLOUR: &str = "#b85000";
const AFTER_COLOUR: &str = "#0063a0";

fn points(share: f64) -> String {
    format!("{:.1}", share * 100.0)
}

fn name(row: &ExposureRow) -> &str {
    row.title.as_deref().unwrap_or(&row.name)
}

/// Of the categories, or of the items if there are none.
pub fn chart(exposure: &Exposure) -> Markup {
    let rows = if exposure.categories.is_empty() { &exposure.items } else { &exposure.categories };
    let width = |row: &ExposureRow| row.gap_before.value.max(row.gap_after.value.abs());
    let rows = rows.iter().sorted_by(|left, right| width(right).total_cmp(&width(left))).collect_vec();
    let gaps = || rows.iter().flat_map(|row| [row.gap_before, row.gap_after]);
    let lowest = gaps().map(|gap| gap.low).fold(0.0, f64::min);
    let highest = gaps().map(|gap| gap.high).fold(0.01, f64::max);
    let x = |share: f64| {
        (LABEL_WIDTH + (share - lowest) / (highest - lowest) * (WIDTH - LABEL_WIDTH - FIGURE_WIDTH)).round()
    };
    let y = |place: usize| ROW_HEIGHT * (place as f64 + 1.5);
    let height = y(rows.len());
    let mark = |gap: Estimate, y: f64, colour: &str, corner: u8| {
        html! {
            line x1=(x(gap.low)) x2=(x(gap.high)) y1=(y) y2=(y) stroke=(colour) stroke-width="2" opacity="0.5" {}
            rect x=(x(gap.value) - 4.0) y=(y - 4.0) width="8" height="8" rx=(corner) fill=(colour) {}
        }
    };
    let shortened = |text: &str| text.chars().take(MAX_LABEL_CHARS).collect::<String>();

    html! {
        @if !rows.is_empty() {
            svg xmlns="http://www.w3.org/2000/svg" viewBox=(format!("0 0 {WIDTH} {height}")) role="img" font-family="sans-serif" font-size="13" fill="#1c2330" {
                title { "The gap between the classes, before and after the erasure" }
                rect width="100%" height="100%" fill="white" {}
                text x="4" y="16" {
                    "Gap in percentage points of top-10 places, with 95% intervals: "
                    tspan fill=(BEFORE_COLOUR) { "■ before" } " and " tspan fill=(AFTER_COLOUR) { "● after" }
                }
                line x1=(x(0.0)) x2=(x(0.0)) y1=(ROW_HEIGHT) y2=(height - ROW_HEIGHT / 2.0) stroke="#566074" stroke-dasharray="3" {}
                @for (place, row) in rows.iter().enumerate() {
                    text x="4" y=(y(place) + 4.0) { (shortened(name(row))) tspan fill="#566074" { " · more for " (shortened(&row.most)) } }
                    (mark(row.gap_before, y(place) - 3.0, BEFORE_COLOUR, 0))
                    (mark(row.gap_after, y(place) + 3.0, AFTER_COLOUR, 4))
                    text x=(WIDTH - 4.0) y=(y(place) + 4.0) text-anchor="end" { (points(row.gap_before.value)) " → " (points(row.gap_after.value.abs()))
                        @if row.gap_after.value < 0.0 { " for " (shortened(&row.least)) }
                    }
                }
            }
        }
    }
}

pub fn tables(exposure: &Exposure) -> Markup {
    let gap =
        |gap: Estimate| html! { (points(gap.value)) " " small { "(" (points(gap.low)) " to " (points(gap.high)) ")" } };
    let cells = |row: &ExposureRow| {
        let shares = row.before.iter().zip(row.after.values());
        let shares =
            shares.map(|((class, &before), &after)| format!("{class}: {} → {}", points(before), points(after)));
        html! { td { (name(row)) } td { (shares.format("; ")) } td { (gap(row.gap_before)) } td { (gap(row.gap_after)) } }
    };
    html! {
        @for (what, rows) in [("Category", &exposure.categories), ("Item", &exposure.items)] {
            @if !rows.is_empty() { (table(&[what, "Percent of top-10 places", "Gap before", "Gap after"], rows.iter().map(cells))) }
        }
    }
}
