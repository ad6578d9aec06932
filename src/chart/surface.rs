//! The rectangle and the theme that a figure is drawn for.

use serde::{Deserialize, Serialize};

use super::Theme;
use super::scene::Rect;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    pub rect: Rect,
    pub theme: Theme,
}

impl Surface {
    pub fn new(width: f64, height: f64, theme: Theme) -> Self {
        Self {
            rect: Rect {
                left: 0.0,
                top: 0.0,
                right: width,
                bottom: height,
            },
            theme,
        }
    }
}
