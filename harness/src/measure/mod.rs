//! Takes samples of points and turns them into results.
