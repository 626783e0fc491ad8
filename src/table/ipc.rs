//! Arrow IPC. What a file declares is checked before the decoder, which believes it, takes memory.

use super::arrow::{Source, damaged, decode};
use crate::base::limits::{self, Allowance, MAX_COLUMNS};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::{Message, root_as_footer, root_as_message};
use std::io::Cursor;

const CONTINUATION: &[u8] = &[0xff; 4];

pub fn read(content: &[u8], allowance: Allowance) -> Result<Source, String> {
    let (is_file, mut declared) = (content.starts_with(b"ARROW1"), Declared::default());
    let walked = if is_file { declared.add_file(content) } else { declared.add_stream(content) };
    limits::check(declared.columns, MAX_COLUMNS, "columns")?;
    allowance.check_rows(declared.rows)?;
    allowance.check_bytes(declared.bytes)?;
    walked.ok_or_else(|| damaged("a part of it is missing or unreadable"))?;
    if is_file {
        decode(|| FileReader::try_new(Cursor::new(content), None).and_then(Source::collect))
    } else {
        decode(|| StreamReader::try_new(content, None).and_then(Source::collect))
    }
}

/// What the messages of a file add up to. The methods give `None` for damaged data.
#[derive(Default)]
struct Declared {
    columns: usize,
    rows: u64,
    bytes: u64,
}

impl Declared {
    fn add_file(&mut self, content: &[u8]) -> Option<()> {
        let (rest, length) = content.strip_suffix(b"ARROW1")?.split_last_chunk()?;
        let footer =
            root_as_footer(rest.get(rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?..)?)
                .ok()?;
        self.columns = footer.schema()?.fields()?.len();
        for block in footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten() {
            let mut rest = part(
                content,
                block.offset(),
                block.bodyLength().checked_add(block.metaDataLength().into())?,
            )?;
            // Blocks may overlap, and each is copied.
            self.bytes = self.bytes.saturating_add(rest.len() as u64);
            let head = rest.split_off(..block.metaDataLength().try_into().ok()?)?;
            self.add_message(
                root_as_message(head.strip_prefix(CONTINUATION).unwrap_or(head).get(4..)?).ok()?,
                rest,
            )?;
        }
        Some(())
    }

    fn add_stream(&mut self, mut rest: &[u8]) -> Option<()> {
        while !rest.is_empty() {
            rest = rest.strip_prefix(CONTINUATION).unwrap_or(rest);
            let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
            if length == 0 {
                break;
            }
            let message = root_as_message(rest.split_off(..length as usize)?).ok()?;
            self.add_message(message, rest.split_off(..message.bodyLength().try_into().ok()?)?)?;
        }
        Some(())
    }

    fn add_message(&mut self, message: Message, body: &[u8]) -> Option<()> {
        if let Some(schema) = message.header_as_schema() {
            self.columns = self.columns.max(schema.fields()?.len());
        }
        let of_rows = message.header_as_record_batch();
        let Some(batch) = of_rows.or_else(|| message.header_as_dictionary_batch()?.data()) else {
            return Some(());
        };
        let rows = u64::try_from(batch.length()).ok()?;
        self.rows = self.rows.saturating_add(if of_rows.is_some() { rows } else { 0 });
        for buffer in batch.buffers().into_iter().flatten() {
            let bytes = part(body, buffer.offset(), buffer.length())?;
            // A compressed buffer starts with its size, or with -1 if it is stored as it is.
            let size = bytes.first_chunk().filter(|_| batch.compression().is_some());
            let size = size.and_then(|size| u64::try_from(i64::from_le_bytes(*size)).ok());
            self.bytes = self.bytes.saturating_add(size.unwrap_or(bytes.len() as u64));
        }
        Some(())
    }
}

fn part(bytes: &[u8], offset: i64, length: i64) -> Option<&[u8]> {
    bytes.get(offset.try_into().ok()?..)?.get(..length.try_into().ok()?)
}
