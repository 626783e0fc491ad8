//! What Rust's names become in the header.

/// Words that C++, OpenCL C or the portability header has taken and Rust has not.
const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool case catch char class compl concept constant \
    consteval constexpr constinit decltype default delete double explicit export f32 float friend generic \
    global goto half i32 i64 inline int kernel local long mutable namespace new noexcept not not_eq nullptr \
    operator or or_eq pipe private protected public read_only read_write register requires restrict short \
    signed sizeof switch template this throw typedef typeid typename u32 u64 u8 uchar uint ulong uniform \
    union unsigned ushort using vec_step void volatile write_only xor xor_eq";

/// The name of a struct or a function.
pub fn item_name(name: &str) -> String {
    format!("its_{name}")
}

/// The name of a constant.
pub fn constant_name(name: &str) -> String {
    format!("ITS_{name}")
}

/// The name of a field: its own, with a trailing `_` if that is reserved.
pub fn field_name(name: &str) -> String {
    match name.strip_prefix("r#") {
        Some(keyword) => format!("{keyword}_"),
        None if RESERVED.split(' ').any(|word| word == name) => format!("{name}_"),
        None => name.to_owned(),
    }
}
