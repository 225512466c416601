use axum::Router;
pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
}
