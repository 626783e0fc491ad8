//! The cells of one of Arrow's arrays.

use super::number::{Cell, Mark, trim};
use super::{Kind, Values};
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, DecimalType, Float16Type, Float32Type,
    Float64Type,
};
use arrow_array::{Array, downcast_integer_array};
use arrow_schema::DataType;

/// Whether values of this type can be read.
pub fn has_cells(kind: &DataType) -> bool {
    use DataType::{Boolean, LargeUtf8, Null, Utf8, Utf8View};
    kind.is_numeric() || matches!(kind, Boolean | Utf8 | LargeUtf8 | Utf8View | Null)
}

/// Appends an array whose type leaves nothing to check cell by cell. Tells whether it was one.
pub fn extend_in_bulk(values: &mut Values, kind: Kind, array: &dyn Array) -> bool {
    let divisor = if let Kind::Real(divisor) = kind { divisor } else { 1.0 };
    let scaled = |number: f64| (if divisor == 1.0 { number } else { number / divisor }) as f32;
    match (values, array.data_type()) {
        _ if array.null_count() > 0 => return false,
        (Values::Real(values), DataType::Float32) if divisor == 1.0 => {
            values.extend_from_slice(array.as_primitive::<Float32Type>().values())
        }
        (Values::Real(values), DataType::Float32) => values
            .extend(array.as_primitive::<Float32Type>().values().iter().map(|&number| scaled(number.into()))),
        (Values::Real(values), DataType::Float64) => {
            values.extend(array.as_primitive::<Float64Type>().values().iter().copied().map(scaled))
        }
        (Values::Whole(values), kind) if *kind != DataType::UInt64 => downcast_integer_array!(
            array => values.extend(array.values().iter().map(|&number| i128::from(number) as i64)),
            _ => return false
        ),
        _ => return false,
    }
    true
}

/// Hands `take` the cells at `picks`, or else all. The array's type [`has_cells`], or it is a dictionary of such values.
pub fn visit(
    array: &dyn Array,
    picks: Option<&[usize]>,
    take: &mut dyn FnMut(Cell) -> Result<(), String>,
) -> Result<(), String> {
    // Categories are looked up one by one, since copies of a long text could fill the memory.
    let coded = array.as_any_dictionary_opt();
    let (values, count) =
        (coded.map_or(array, |coded| coded.values()), picks.map_or(array.len(), <[_]>::len));
    if values.is_empty() || values.data_type().is_null() {
        return (0..count).try_for_each(|_| take(Cell::Empty));
    }
    let (keys, nulls) = (coded.map(|coded| coded.normalized_keys()), array.logical_nulls());
    let mut places = (0..count).map(|nth| {
        let place = picks.map_or(nth, |picks| picks[nth]);
        nulls
            .as_ref()
            .is_none_or(|nulls| nulls.is_valid(place))
            .then(|| keys.as_ref().map_or(place, |keys| keys[place]))
    });
    macro_rules! each {
        ($values:expr, $cell:expr) => {{
            let values = $values;
            places
                .try_for_each(|place| take(place.map(|place| values.value(place)).map_or(Cell::Empty, $cell)))
        }};
    }
    macro_rules! decimals {
        ($type:ty, $scale:expr) => {
            each!(values.as_primitive::<$type>(), |digits| decimal::<$type>(digits, *$scale))
        };
    }
    let text = |text| Cell::parse(trim(text), Mark::Point);
    downcast_integer_array!(
        values => each!(values, |number| Cell::Whole(number.into())),
        DataType::Float32 => each!(values.as_primitive::<Float32Type>(), |number| Cell::Real(number.into())),
        DataType::Float64 => each!(values.as_primitive::<Float64Type>(), Cell::Real),
        DataType::Float16 => each!(values.as_primitive::<Float16Type>(), |number| Cell::Real(number.into())),
        DataType::Decimal32(_, scale) => decimals!(Decimal32Type, scale),
        DataType::Decimal64(_, scale) => decimals!(Decimal64Type, scale),
        DataType::Decimal128(_, scale) => decimals!(Decimal128Type, scale),
        DataType::Decimal256(_, scale) => decimals!(Decimal256Type, scale),
        DataType::Boolean => each!(values.as_boolean(), |flag| Cell::Whole(flag.into())),
        DataType::Utf8 => each!(values.as_string::<i32>(), text),
        DataType::LargeUtf8 => each!(values.as_string::<i64>(), text),
        _ => each!(values.as_string_view(), text)
    )
}

/// By way of its text, a decimal is rounded as the same number in a CSV file is.
fn decimal<T: DecimalType<Native: ToString>>(digits: T::Native, scale: i8) -> Cell<'static> {
    let digits = digits.to_string();
    let whole =
        usize::try_from(scale).ok().and_then(|zeros| digits.strip_suffix(&"0".repeat(zeros))?.parse().ok());
    whole.map_or_else(
        || Cell::Real(format!("{digits}e{}", -i16::from(scale)).parse().unwrap_or(f64::NAN)),
        Cell::Whole,
    )
}
