//! Structs that gain fields at their end, while programs that were compiled without those keep running.
//!
//! To add a field, append it, and let zero mean what the struct meant without it. At the next release, append its end
//! to `RELEASED`. A struct must end without padding, or a new field might not change its size.

use crate::boundary::{Result, misuse};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::{NonNull, from_ref};

/// A struct that is passed with its size.
///
/// # Safety
///
/// 1. All zeros are a valid value of each field.
pub unsafe trait Growing {
    /// Its name in the header.
    const NAME: &str;
    /// Its size in each release.
    const RELEASED: &[usize];
}

/// The offset at which a field ends.
macro_rules! end_of {
    ($type:ty, $field:ident) => {
        std::mem::offset_of!($type, $field) + $crate::growth::size_of_field(|whole: &$type| &whole.$field)
    };
}

pub(crate) use end_of;

pub const fn size_of_field<T, F>(_field: fn(&T) -> &F) -> usize {
    size_of::<F>()
}

/// The start of a `T`, as far as the caller's header has it.
pub struct Prefix<T> {
    size: usize,
    whole: PhantomData<T>,
}

impl<T: Growing> Prefix<T> {
    /// Refuses a size that no header has had.
    pub fn of_size(size: usize) -> Result<Prefix<T>> {
        let ours = size_of::<T>();
        if size == ours || (size < ours && T::RELEASED.contains(&size)) {
            return Ok(Prefix { size, whole: PhantomData });
        }
        let advice = if size > ours { "is the header newer than the library?" } else { "pass its sizeof" };
        Err(misuse(format!("{} has {ours} bytes, not {size}; {advice}", T::NAME)))
    }

    /// The caller's struct, with zeros for the fields that it lacks.
    ///
    /// # Safety
    ///
    /// 1. `from` points to a valid prefix of this size.
    pub unsafe fn read(&self, from: NonNull<T>) -> T {
        let mut whole = MaybeUninit::<T>::zeroed();
        // SAFETY: the caller's promise, and `Growing`'s. The prefix is no longer than the whole.
        unsafe {
            whole.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(from.as_ptr().cast(), self.size);
            whole.assume_init()
        }
    }

    /// Writes the fields that the caller knows to element `place` of its array.
    ///
    /// # Safety
    ///
    /// 1. `array` has room for more than `place` prefixes of this size.
    pub unsafe fn write(&self, item: &T, array: NonNull<T>, place: usize) {
        // SAFETY: the caller's promise. The prefix is no longer than the whole.
        unsafe {
            let to = array.cast::<u8>().add(place * self.size);
            to.as_ptr().copy_from_nonoverlapping(from_ref(item).cast(), self.size);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It was released without `third`.
    #[repr(C)]
    #[derive(Debug, PartialEq)]
    struct Grown {
        first: u32,
        second: u32,
        third: u32,
    }

    // SAFETY: numbers may be zero.
    unsafe impl Growing for Grown {
        const NAME: &str = "grown";
        const RELEASED: &[usize] = &[end_of!(Grown, second)];
    }

    #[test]
    fn only_todays_size_and_released_ones_are_taken() {
        let taken: Vec<_> = (0..32).filter(|&size| Prefix::<Grown>::of_size(size).is_ok()).collect();
        assert_eq!(taken, [8, 12]);
    }

    #[test]
    fn an_earlier_struct_is_read_and_written_within_its_own_size() {
        let Ok(prefix) = Prefix::<Grown>::of_size(8) else { panic!("it was released") };
        let mut words = [9_u32; 6];
        let array = NonNull::from(&mut words).cast();
        // SAFETY: there is room for three.
        let read = unsafe {
            prefix.write(&Grown { first: 3, second: 4, third: 5 }, array, 1);
            prefix.write(&Grown { first: 1, second: 2, third: 5 }, array, 0);
            prefix.read(array)
        };
        assert_eq!(words, [1, 2, 3, 4, 9, 9]);
        assert_eq!(read, Grown { first: 1, second: 2, third: 0 });
    }
}
