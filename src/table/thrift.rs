//! Just enough of Thrift's compact protocol to find the sizes that a Parquet file declares.
//! The `parquet` crate allocates by them, and does not show them.

const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;
const MAX_DEPTH: u8 = 32;

/// The bytes that are still to be read. Every method gives `None` for damaged data.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, count: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    pub fn varint(&mut self) -> Option<u64> {
        let length = 1 + self.0.iter().take(10).position(|byte| byte & 0x80 == 0)?;
        Some(self.bytes(length as u64)?.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
    }

    /// An integer field of this `kind`, which must fit 31 bits.
    pub fn size(&mut self, kind: u8) -> Option<u64> {
        self.varint()
            .filter(|zigzag| matches!(kind, 4..=6) && zigzag % 2 == 0 && zigzag >> 32 == 0)
            .map(|zigzag| zigzag / 2)
    }

    /// The number and the kind of a struct's next field, after the one numbered `last`; `Some(None)` at its end.
    pub fn field(&mut self, last: u64) -> Option<Option<(u64, u8)>> {
        let head = self.bytes(1)?[0];
        Some(match (head >> 4, head & 15) {
            (_, 0) => None,
            (0, kind) => Some((self.size(5).filter(|&number| number < 1 << 15)?, kind)),
            (step, kind) => Some((last + u64::from(step), kind)),
        })
    }

    /// Hands each field of a struct to `take`, with its number and kind, to be read or skipped.
    pub fn fields(&mut self, mut take: impl FnMut(&mut Self, u64, u8) -> Option<()>) -> Option<()> {
        let mut last = 0;
        while let Some((number, kind)) = self.field(last)? {
            take(self, number, kind)?;
            last = number;
        }
        Some(())
    }

    /// The length of a list, and the kind of its elements.
    pub fn list(&mut self) -> Option<(u64, u8)> {
        let head = self.bytes(1)?[0];
        Some((if head >> 4 == 15 { self.varint()? } else { u64::from(head >> 4) }, head & 15))
    }

    pub fn skip(&mut self, kind: u8) -> Option<()> {
        self.skip_within(kind, MAX_DEPTH)
    }

    fn skip_within(&mut self, kind: u8, depth: u8) -> Option<()> {
        let depth = depth.checked_sub(1)?;
        match kind {
            // A truth value is in its field's kind.
            1 | 2 => Some(()),
            3 => self.bytes(1).map(drop),
            4..=6 => self.varint().map(drop),
            7 => self.bytes(8).map(drop),
            8 => self.varint().and_then(|length| self.bytes(length)).map(drop),
            LIST | SET => {
                // In a list it takes a byte.
                let (length, kind) = self.list()?;
                (0..length).try_for_each(|_| self.skip_within(kind.max(3), depth))
            }
            STRUCT => self.fields(|reader, _, kind| reader.skip_within(kind, depth)),
            _ => None,
        }
    }
}
