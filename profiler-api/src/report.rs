//! What a profiler found, and how a terminal shows it.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Write};
use core::iter;

/// Text, tables and a verdict. It displays safely on a terminal, whatever its text holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The content, in order.
    pub sections: Vec<Section>,
    /// Whether the profiled program passed.
    pub verdict: Verdict,
    /// Why the report does not cover the whole run, if it does not.
    pub incomplete: Option<String>,
}

/// One part of a report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Section {
    /// Lines of text.
    Text(String),
    /// A table.
    Table(Table),
}

/// A profiler's judgement of the profiled program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing is wrong.
    #[default]
    Pass,
    /// This is wrong.
    Fail(String),
}

impl Report {
    /// An empty report that passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds text.
    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.sections.push(Section::Text(text.into()));
        self
    }

    /// Adds a table.
    pub fn table(mut self, table: Table) -> Self {
        self.sections.push(Section::Table(table));
        self
    }

    /// Makes the verdict a failure.
    pub fn fail(self, why: impl Into<String>) -> Self {
        Self { verdict: Verdict::Fail(why.into()), ..self }
    }

    /// Marks it as not covering the whole run.
    pub fn incomplete(self, why: impl Into<String>) -> Self {
        Self { incomplete: Some(why.into()), ..self }
    }

    /// Whether the verdict is a pass.
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, section) in self.sections.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            match section {
                Section::Text(text) => {
                    text.lines().try_for_each(|line| writeln!(f, "{}", Escaped(line)))?;
                }
                Section::Table(table) => table.fmt(f)?,
            }
        }
        if let Some(why) = &self.incomplete {
            writeln!(f, "INCOMPLETE: {}", Escaped(why))?;
        }
        if let Verdict::Fail(why) = &self.verdict {
            writeln!(f, "FAILED: {}", Escaped(why))?;
        }
        Ok(())
    }
}

/// Rows under named columns. A column whose cells all begin with a number is aligned right.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// A line above the table, or empty.
    pub title: String,
    /// The columns' names.
    pub columns: Vec<String>,
    /// The rows. Cells past the last column are not shown.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with no rows.
    pub fn new(title: impl Into<String>, columns: &[&str]) -> Self {
        let columns = columns.iter().map(ToString::to_string).collect();
        Self { title: title.into(), columns, rows: Vec::new() }
    }

    /// Adds a row.
    pub fn row(&mut self, cells: &[&dyn fmt::Display]) {
        self.rows.push(cells.iter().map(ToString::to_string).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Longer cells stick out, so that one of them cannot pad every row.
        const MAX_WIDTH: usize = 100;
        if !self.title.is_empty() {
            writeln!(f, "{}", Escaped(&self.title))?;
        }
        let mut layout = alloc::vec![(0, true); self.columns.len()];
        let lines = || iter::once(&self.columns).chain(&self.rows);
        for (index, row) in lines().enumerate() {
            for (cell, (width, numeric)) in row.iter().zip(&mut layout) {
                *width = Escaped(cell).to_string().chars().count().clamp(*width, MAX_WIDTH);
                let first = cell.trim_start_matches(['+', '-']).chars().next();
                *numeric &= index == 0 || first.is_none_or(|c| c.is_ascii_digit());
            }
        }
        for row in lines() {
            let mut line = String::new();
            for (cell, &(width, numeric)) in row.iter().zip(&layout) {
                let cell = Escaped(cell).to_string();
                match numeric {
                    true => write!(line, "{cell:>width$}  ")?,
                    false => write!(line, "{cell:<width$}  ")?,
                }
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// Displays text with control characters and changes of direction escaped, so that it cannot
/// drive a terminal.
#[derive(Clone, Copy, Debug)]
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if c.is_control() || reorders { c.escape_default().fmt(f) } else { f.write_char(c) }
        })
    }
}
