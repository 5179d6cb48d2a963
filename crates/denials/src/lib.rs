//! Denial events, journals, suggestions and the messages between a run and the app.
