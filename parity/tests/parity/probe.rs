//! What the build script makes of a constant or a function.

/// What one 32-bit word of the arguments or the result holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Truth,
    Float,
    Unsigned,
    Signed,
    /// The upper half of the integer before it.
    High,
    /// Where among the words a slice starts. Its items have these words.
    Slice(&'static [Word]),
}

pub struct Probe {
    pub name: &'static str,
    pub arguments: &'static [Word],
    /// Each word of the result, with the field that it is part of.
    pub result: &'static [(&'static str, Word)],
    /// Calls the Rust original with arguments whose slices have the given length.
    pub run: fn(&[u32], usize) -> Vec<u32>,
}

/// The items of the slice whose start stands in `words[at]`.
pub fn slice<T>(words: &[u32], at: usize, length: usize, read: fn(&[u32]) -> T) -> Vec<T> {
    words[words[at] as usize..].chunks(size_of::<T>() / 4).take(length).map(read).collect()
}
