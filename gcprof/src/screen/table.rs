//! Aligned, coloured columns.

use super::{DIM, PLAIN, paint};
use anstyle::Style;
use profiler_api::Escaped;
use std::fmt::{self, Display, Formatter};
use std::iter;

/// Longer cells stick out, so that one of them cannot pad every row.
const WIDEST: usize = 48;

#[derive(Clone, Copy)]
pub enum Column {
    Number(&'static str),
    Text(&'static str, Style),
}

pub struct Table<const N: usize> {
    columns: [Column; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N]) -> Self {
        Self { columns, rows: Vec::new() }
    }

    pub fn row(&mut self, cells: [&dyn Display; N]) {
        self.rows.push(cells.map(|cell| Escaped(&cell.to_string()).to_string()));
    }
}

impl<const N: usize> Display for Table<N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let titles =
            self.columns.map(|(Column::Number(title) | Column::Text(title, _))| title.to_string());
        let rows = || iter::once(&titles).chain(&self.rows);
        let width =
            |at: usize| rows().map(|row| row[at].chars().count()).max().unwrap_or(0).min(WIDEST);
        let widths: [usize; N] = std::array::from_fn(width);
        for (number, row) in rows().enumerate() {
            f.write_str(if number == 0 { "" } else { "\n" })?;
            let filled = row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
            for (at, (cell, width)) in row.iter().zip(widths).enumerate().take(filled) {
                let (style, cell) = match self.columns[at] {
                    Column::Number(_) => (PLAIN, format!("{cell:>width$}")),
                    Column::Text(_, style) if at + 1 == filled => (style, cell.clone()),
                    Column::Text(_, style) => (style, format!("{cell:<width$}")),
                };
                write!(f, "  {}", paint(if number == 0 { DIM } else { style }, cell))?;
            }
        }
        Ok(())
    }
}
