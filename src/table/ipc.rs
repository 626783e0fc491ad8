//! Arrow IPC. What a file declares is added up before the decoder, which believes it, takes memory.

use super::arrow::{Arrays, Decoder, Source};
use super::content::{check_single, damaged, decode, footer, part};
use super::encode::VERSION_KEY;
use super::nesting::Leaf;
use crate::base::limits::Allowance;
use crate::base::memory;
use crate::base::stored::check_version;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_ipc::{Field, Int, Schema, Type, root_as_footer, root_as_message};
use arrow_schema::{DataType, SchemaRef};
use bytes::Bytes;
use std::collections::HashMap;

const MAGIC: &str = "ARROW1";
const CONTINUATION: &[u8] = &[0xff; 4];

/// A batch of rows or a dictionary, still encoded.
struct Batch {
    schema: SchemaRef,
    head: Bytes,
    body: Bytes,
}

/// The batches of a file, and what they add up to.
#[derive(Default)]
struct File {
    content: Bytes,
    schema: Option<SchemaRef>,
    batches: Vec<Batch>,
    rows: u64,
    bytes: u64,
    /// The most that a compressed batch unpacks to.
    largest: u64,
}

pub fn open(name: &str, content: Bytes, allowance: Allowance) -> Result<Source, String> {
    let mut file = File { content: content.clone(), ..File::default() };
    let walked = if content.starts_with(MAGIC.as_bytes()) {
        file.add_file(&content)
    } else {
        file.add_streams(&content)
    };
    allowance.check_rows(file.rows)?;
    allowance.check_bytes(file.bytes)?;
    walked?;
    memory::require(file.largest)?;
    let schema = file.schema.clone().ok_or_else(missing)?;
    Source::new(name, schema.fields().iter().map(AsRef::as_ref), file.rows, allowance, file)
}

fn missing() -> String {
    damaged("a part of it is missing or unreadable")
}

impl File {
    fn add_file(&mut self, content: &[u8]) -> Result<(), String> {
        let bytes = footer(content, MAGIC).ok_or_else(missing)?;
        let footer = root_as_footer(bytes).map_err(|_| missing())?;
        self.set_schema(bytes, |bytes| root_as_footer(bytes).ok()?.schema())?;
        let mut end = 0;
        for block in footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten() {
            let mut add = || {
                let all = part(
                    content,
                    block.offset(),
                    block.bodyLength().checked_add(block.metaDataLength().into())?,
                )?;
                let (head, body) = all.split_at_checked(block.metaDataLength().try_into().ok()?)?;
                end = end.max(block.offset() as usize + all.len());
                // Blocks may overlap.
                self.bytes = self.bytes.saturating_add(head.len() as u64);
                self.add_batch(head.strip_prefix(CONTINUATION).unwrap_or(head).get(4..)?, body)
            };
            add().ok_or_else(missing)?;
        }
        check_single(content.get(end..), MAGIC)
    }

    /// A job that appends to its file leaves one stream after another.
    fn add_streams(&mut self, mut rest: &[u8]) -> Result<(), String> {
        let mut has_ended = false;
        while !rest.is_empty() {
            if has_ended && !rest.starts_with(CONTINUATION) {
                let is_padding = rest.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace());
                return if is_padding {
                    Ok(())
                } else {
                    Err(damaged("something else follows after the end of its stream"))
                };
            }
            rest = rest.strip_prefix(CONTINUATION).unwrap_or(rest);
            let length = rest.split_off(..4).and_then(<[u8]>::first_chunk).ok_or_else(missing)?;
            let head = rest.split_off(..u32::from_le_bytes(*length) as usize).ok_or_else(missing)?;
            has_ended = head.is_empty();
            if !has_ended {
                let message = root_as_message(head).map_err(|_| missing())?;
                let body =
                    usize::try_from(message.bodyLength()).ok().and_then(|length| rest.split_off(..length));
                match message.header_as_schema() {
                    Some(_) => {
                        self.set_schema(head, |head| root_as_message(head).ok()?.header_as_schema())?
                    }
                    None => body.and_then(|body| self.add_batch(head, body)).ok_or_else(missing)?,
                }
            }
        }
        Ok(())
    }

    fn set_schema(&mut self, bytes: &[u8], find: fn(&[u8]) -> Option<Schema>) -> Result<(), String> {
        let mut mended = bytes.to_vec();
        let fields = find(bytes).and_then(|schema| schema.fields()).ok_or_else(missing)?;
        fields.iter().for_each(|field| hide_wide_integers(field, &mut mended));
        let schema = find(&mended).ok_or_else(missing)?;
        if !schema.endianness().equals_to_target_endianness() {
            return Err("its bytes are in another order than this machine's; store it as Parquet".into());
        }
        let schema: SchemaRef = decode(|| try_fb_to_schema(schema))?.into();
        schema.metadata().get(VERSION_KEY).map_or(Ok(()), |text| check_version(text.parse().unwrap_or(0)))?;
        let columns = |schema: &SchemaRef| {
            schema
                .fields()
                .iter()
                .map(|field| (field.name().clone(), field.data_type().clone()))
                .collect::<Vec<_>>()
        };
        match self.schema.replace(schema.clone()) {
            Some(earlier) if columns(&earlier) != columns(&schema) => {
                Err("it holds one stream after another, and their columns or types differ; make each a file"
                    .into())
            }
            _ => Ok(()),
        }
    }

    /// Gives `None` for damaged data.
    fn add_batch(&mut self, head: &[u8], body: &[u8]) -> Option<()> {
        let message = root_as_message(head).ok()?;
        let of_rows = message.header_as_record_batch();
        let batch = of_rows.or_else(|| message.header_as_dictionary_batch()?.data())?;
        self.rows = self.rows.saturating_add(of_rows.map_or(0, |batch| batch.length()).try_into().ok()?);
        let mut unpacked = 0_u64;
        for buffer in batch.buffers().into_iter().flatten() {
            let bytes = part(body, buffer.offset(), buffer.length())?;
            // A compressed buffer starts with its size, or with -1 if it is stored as it is.
            let size = bytes.first_chunk().filter(|_| batch.compression().is_some());
            let size = size.and_then(|size| u64::try_from(i64::from_le_bytes(*size)).ok());
            unpacked = unpacked.saturating_add(size.unwrap_or(0));
            self.bytes = self.bytes.saturating_add(size.unwrap_or(bytes.len() as u64));
        }
        self.largest = self.largest.max(unpacked);
        let [head, body] = [head, body].map(|bytes| self.content.slice_ref(bytes));
        self.batches.push(Batch { schema: self.schema.clone()?, head, body });
        Some(())
    }
}

impl Decoder for File {
    fn arrays(&self, &Leaf { root, .. }: &Leaf) -> Result<Arrays<'_>, String> {
        let mut dictionaries = HashMap::new();
        let mut array_of = move |Batch { schema, head, body }: &Batch| {
            let message = root_as_message(head).map_err(|_| missing())?;
            let (body, version) = (body.clone().into(), message.version());
            if let Some(rows) = message.header_as_record_batch() {
                let batch = decode(|| {
                    read_record_batch(&body, rows, schema.clone(), &dictionaries, Some(&[root]), &version)
                })?;
                return Ok(batch.columns().first().cloned());
            }
            let dictionary = message
                .header_as_dictionary_batch()
                .filter(|_| has_dictionary(schema.field(root).data_type()));
            let read = |dictionary| {
                decode(|| read_dictionary(&body, dictionary, schema, &mut dictionaries, &version))
            };
            dictionary.map_or(Ok(()), read).map(|()| None)
        };
        Ok(Box::new(self.batches.iter().filter_map(move |batch| array_of(batch).transpose())))
    }
}

fn has_dictionary(kind: &DataType) -> bool {
    arrow_schema::Schema::new(vec![arrow_schema::Field::new("", kind.clone(), true)])
        .flattened_fields()
        .iter()
        .any(|field| matches!(field.data_type(), DataType::Dictionary(..)))
}

/// Polars has integers of 128 bits, for which the decoder refuses a whole schema. Two bytes of its copy `bytes` turn
/// them into binary values of that size, which can be passed over.
fn hide_wide_integers(field: Field, bytes: &mut [u8]) {
    if let Some(int) = field.type_as_int().filter(|int| int.bitWidth() == 128) {
        bytes[field._tab.loc() + usize::from(field._tab.vtable().get(Field::VT_TYPE_TYPE))] =
            Type::FixedSizeBinary.0;
        bytes[int._tab.loc() + usize::from(int._tab.vtable().get(Int::VT_BITWIDTH))] = 16;
    }
    field.children().into_iter().flatten().for_each(|child| hide_wide_integers(child, bytes));
}
