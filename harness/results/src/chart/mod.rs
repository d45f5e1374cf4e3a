//! Charts as SVG, for a [page](crate::page) or a file of their own.
//!
//! Any input draws: values that are not finite, or not positive on a log axis, are left out.
//!
//! ```
//! use castally_results::{Unit, chart::{Axis, Dot, LineChart, Series}};
//!
//! let (x, y) = (Axis::log("executors", Unit::Count), Axis::linear("ready", Unit::Seconds));
//! let measured = [Dot::at(10.0, 2.1).within(Some((2.0, 2.3))), Dot::at(1000.0, 2.9)];
//! let figure = LineChart::new("Time until ready", x, y)
//!     .series(Series::line("measured", measured))
//!     .level(5.0, "deadline")
//!     .figure();
//! assert!(figure.svg().contains("deadline"));
//! ```

mod axis;
mod canvas;
mod heat_map;
mod lanes;
mod line;
mod lineage;
mod plot;
mod stream;
mod timeline;

pub use axis::Axis;
pub(crate) use axis::LOG_SPAN;
pub use heat_map::{HeatCell, HeatMap};
pub use line::{Dot, LineChart, Series};
pub(crate) use lineage::Lineage;
pub(crate) use stream::stream;
pub(crate) use timeline::timeline;

/// The widths, in pixels, of a chart that shares a row of a page and of one that fills it.
const HALF_WIDTH: i32 = 490;
const FULL_WIDTH: i32 = 1024;

/// A chart that has been drawn.
#[derive(Clone, Debug)]
pub struct Figure {
    pub title: String,
    /// A smaller line under the title.
    pub caption: String,
    svg: String,
    width: Width,
}

/// How much of a row of a page a figure takes.
#[derive(Clone, Copy, Debug)]
enum Width {
    Half,
    Full,
    /// All of it, at any width, without scaling its text.
    Fluid,
}

impl Figure {
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// A whole SVG document with its legend. The title and caption are left to what shows it.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    pub(crate) fn class(&self) -> &'static str {
        match self.width {
            Width::Half => "half",
            Width::Full => "full",
            Width::Fluid => "fluid",
        }
    }
}
