//! The memory of large columns goes round. Fresh pages cost several times as much as filling them does.

use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use bytemuck::{Pod, cast_slice};
use bytes::Bytes;
use std::sync::{Arc, Mutex, Weak};

/// The allocator itself keeps the memory of shorter columns.
const FEWEST_ROWS: usize = 1 << 14;
/// Only what was once in use together is ever spare, and no more than this of each type.
const MOST_BYTES: usize = 1 << 29;

/// Nobody waits for it, since a fork may leave it locked for ever.
type Columns<T> = Mutex<Vec<Vec<T>>>;

/// Columns whose tables have been dropped. They are freed with this.
#[derive(Default)]
pub struct Spares {
    pub(super) reals: Shelf<f32>,
    pub(super) wholes: Shelf<i32>,
    pub(super) longs: Shelf<i64>,
}

#[derive(Default)]
pub(super) struct Shelf<T>(Arc<Columns<T>>);

/// A table's column, which goes back to its shelf when it is dropped.
struct Lent<T> {
    values: Vec<T>,
    shelf: Weak<Columns<T>>,
}

impl<T: Pod + ArrowNativeType> Shelf<T> {
    /// A column that holds anything.
    pub fn take(&self, rows: usize) -> Vec<T> {
        let spare = (rows >= FEWEST_ROWS).then(|| self.0.try_lock().ok()?.pop()).flatten();
        let mut values = spare.filter(|spare| spare.capacity() >= rows && spare.capacity() <= 4 * rows);
        let values = values.get_or_insert_with(|| vec![T::zeroed(); rows + rows / 8]);
        values.resize(rows, T::zeroed());
        std::mem::take(values)
    }

    pub fn lend(&self, values: Vec<T>) -> ScalarBuffer<T> {
        if values.len() < FEWEST_ROWS {
            return values.into();
        }
        Buffer::from(Bytes::from_owner(Lent { values, shelf: Arc::downgrade(&self.0) })).into()
    }
}

impl<T: Pod> AsRef<[u8]> for Lent<T> {
    fn as_ref(&self) -> &[u8] {
        cast_slice(&self.values)
    }
}

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        if let Some(shelf) = self.shelf.upgrade()
            && let Ok(mut spares) = shelf.try_lock()
            && (spares.len() + 1) * self.values.capacity() * size_of::<T>() <= MOST_BYTES
        {
            spares.push(std::mem::take(&mut self.values));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_comes_back_only_when_its_last_user_has_gone() {
        let shelf = Shelf::<i32>::default();
        let lent = shelf.lend(vec![7; FEWEST_ROWS + 1]);
        let part = lent.slice(1, 2);
        drop(lent);
        assert_eq!((shelf.take(FEWEST_ROWS)[0], &*part), (0, &[7, 7][..]));
        drop(part);
        assert_eq!(shelf.take(FEWEST_ROWS), [7; FEWEST_ROWS]);
    }
}
