//! Columns inside structs and lists, as uproot and Awkward Array write one event to a row.

use crate::base::limits::{self, MAX_COLUMNS};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field};
use std::ops::Range;

/// A struct's name is cut to this many letters, since each of its members repeats it.
const MAX_PREFIX: usize = 200;

/// A column that has no members.
#[derive(Clone)]
pub struct Leaf {
    /// The column of the table that it is in, and its place among the leaves of that.
    pub root: usize,
    pub nth: usize,
    /// The member to take of each struct on the way to it.
    members: Vec<usize>,
    /// The type of its values.
    pub kind: DataType,
    pub has_lists: bool,
    /// Its value in every row, if it comes from the name of a folder.
    pub constant: Option<String>,
}

impl Leaf {
    pub fn new(root: usize, constant: Option<String>) -> Leaf {
        Leaf { root, nth: 0, members: Vec::new(), kind: DataType::Utf8, has_lists: false, constant }
    }
}

/// The leaves of a table's columns, with their names.
pub fn leaves<'a>(fields: impl Iterator<Item = &'a Field>) -> Result<Vec<(String, Leaf)>, String> {
    let mut leaves = Vec::new();
    for (root, field) in fields.enumerate() {
        let first = leaves.len();
        add(field.name().clone(), field.data_type(), Leaf::new(root, None), &mut leaves);
        leaves[first..].iter_mut().enumerate().for_each(|(nth, (_, leaf))| leaf.nth = nth);
    }
    limits::check(leaves.len(), MAX_COLUMNS, "columns").map(|()| leaves)
}

fn add(name: String, kind: &DataType, leaf: Leaf, leaves: &mut Vec<(String, Leaf)>) {
    match kind {
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::FixedSizeList(item, _)
        | DataType::Map(item, _) => add(name, item.data_type(), Leaf { has_lists: true, ..leaf }, leaves),
        DataType::Struct(fields) => {
            let prefix: String =
                name.chars().take(MAX_PREFIX).chain((!name.is_empty()).then_some('.')).collect();
            for (member, field) in fields.iter().enumerate() {
                if leaves.len() as u64 <= MAX_COLUMNS {
                    let inner = Leaf { members: [&leaf.members[..], &[member]].concat(), ..leaf.clone() };
                    add(prefix.clone() + field.name(), field.data_type(), inner, leaves);
                }
            }
        }
        DataType::Dictionary(_, values) => leaves.push((name, Leaf { kind: (**values).clone(), ..leaf })),
        _ => leaves.push((name, Leaf { kind: kind.clone(), ..leaf })),
    }
}

/// A leaf's values in some rows of its root. With lists, also which of them each row has; a null list is empty.
pub fn flatten(leaf: &Leaf, mut array: ArrayRef) -> (ArrayRef, Option<Vec<Range<usize>>>) {
    let (mut members, mut spans) = (leaf.members.iter(), None::<Vec<Range<usize>>>);
    loop {
        let mut enter = |start_of: &dyn Fn(usize) -> usize, values: &ArrayRef| {
            let own = || (0..array.len()).map(|row| row..row + usize::from(array.is_valid(row))).collect();
            spans
                .get_or_insert_with(own)
                .iter_mut()
                .for_each(|span| *span = start_of(span.start)..start_of(span.end));
            values.clone()
        };
        array = if let Some(lists) = array.as_list_opt::<i32>() {
            enter(&|row| lists.offsets()[row] as usize, lists.values())
        } else if let Some(lists) = array.as_list_opt::<i64>() {
            enter(&|row| lists.offsets()[row] as usize, lists.values())
        } else if let Some(lists) = array.as_fixed_size_list_opt() {
            enter(&|row| row * lists.value_length() as usize, lists.values())
        } else if let Some(maps) = array.as_map_opt() {
            enter(
                &|row| maps.offsets()[row] as usize,
                &(std::sync::Arc::new(maps.entries().clone()) as ArrayRef),
            )
        } else if let (Some(structs), Some(&member)) = (array.as_struct_opt(), members.next()) {
            // Parquet's reader leaves out the other members.
            structs.flatten().1.swap_remove(member.min(structs.num_columns() - 1))
        } else {
            return (array, spans);
        };
    }
}
