//! For numbers that are reported.

/// `None` for no figures.
pub fn mean(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (total, count) = figures.into_iter().fold((0.0, 0.0), |(total, count), figure| (total + figure, count + 1.0));
    (count > 0.0).then(|| total / count)
}

/// Five decimals: more would only pretend.
pub fn rounded(figure: f64) -> f64 {
    (figure * 1e5).round() / 1e5
}
