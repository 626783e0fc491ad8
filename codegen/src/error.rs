//! What the generator says about code outside its subset.

use std::fmt;
use syn::spanned::Spanned;

/// Code that cannot be translated, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The file, as it was named to the generator.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {} (see docs/architecture.md)", self.path, self.line, self.message)
    }
}

impl std::error::Error for Error {}

/// Refuses `node`. The caller that knows the file adds it with [`in_file`].
pub(crate) fn refuse<T>(node: &impl Spanned, message: impl fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new(node.span(), message))
}

pub(crate) fn in_file<T>(path: &str, result: syn::Result<T>) -> Result<T, Error> {
    result.map_err(|error| Error {
        path: path.to_owned(),
        line: error.span().start().line,
        message: error.to_string(),
    })
}
