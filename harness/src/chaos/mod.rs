//! Searches fault schedules, and shrinks those that fail.
