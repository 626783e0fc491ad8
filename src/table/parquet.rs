//! Parquet, a column at a time, so that a column which is not needed may be of any type.

use super::arrow::{Arrays, Decoder, Source};
use super::content::{check_single, damaged, decode};
use super::encode::VERSION_KEY;
use super::nesting::Leaf;
use super::pages;
use crate::base::limits::Allowance;
use crate::base::stored::check_version;
use arrow_schema::{DataType, Field};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_schema};
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};

struct File {
    content: Bytes,
    metadata: ParquetMetaData,
    allowance: Allowance,
}

pub fn open(name: &str, content: Bytes, allowance: Allowance) -> Result<Source, String> {
    pages::check_schema(&content)?;
    let metadata = decode(|| ParquetMetaDataReader::new().parse_and_finish(&content))?;
    let (facts, groups) = (metadata.file_metadata(), metadata.row_groups());
    for pair in facts.key_value_metadata().into_iter().flatten().filter(|pair| pair.key == VERSION_KEY) {
        check_version(pair.value.as_deref().and_then(|text| text.parse().ok()).unwrap_or(0))?;
    }
    let rows = groups.iter().try_fold(0_u64, |sum, group| sum.checked_add(group.num_rows().try_into().ok()?));
    // Some writers leave the file's own count at 0.
    let rows = rows.filter(|&rows| [0, rows].contains(&(facts.num_rows() as u64)));
    let rows = rows.ok_or_else(|| damaged("its row groups do not add up to its number of rows"))?;
    allowance.check_rows(rows)?;
    let chunks = groups.iter().flat_map(RowGroupMetaData::columns);
    let end = chunks.map(|chunk| pages::start_of(chunk).saturating_add(chunk.compressed_size())).max();
    check_single(content.get(end.unwrap_or(0) as usize..), "PAR1")?;

    // Without the writer's own schema, categories and other wrappings arrive as plain columns.
    let field = |root: &TypePtr| {
        let schema = decode(|| parquet_to_arrow_schema(&*schema_of(root)?, None)).ok();
        let field = schema.and_then(|schema| Some(Field::clone(schema.fields().first()?)));
        field.unwrap_or_else(|| Field::new(root.name(), DataType::Binary, true))
    };
    let fields: Vec<Field> = facts.schema().get_fields().iter().map(field).collect();
    Source::new(name, fields.iter(), rows, allowance, File { content, metadata, allowance })
}

/// That of a file with this column alone.
fn schema_of(root: &TypePtr) -> Result<SchemaDescPtr, ParquetError> {
    let schema = Type::group_type_builder("schema").with_fields(vec![root.clone()]).build()?;
    Ok(SchemaDescriptor::new(schema.into()).into())
}

impl File {
    /// The metadata of a file with this column alone.
    fn metadata_of(&self, root: usize) -> Result<ParquetMetaData, ParquetError> {
        let all = self.metadata.file_metadata().schema_descr();
        let schema = schema_of(&all.root_schema().get_fields()[root])?;
        let first = (0..all.num_columns()).take_while(|&leaf| all.get_column_root_idx(leaf) < root).count();
        let mended = |chunk: &ColumnChunkMetaData| {
            let offset = chunk.dictionary_page_offset().filter(|&offset| offset == pages::start_of(chunk));
            chunk.clone().into_builder().set_dictionary_page_offset(offset).build()
        };
        let group = |group: &RowGroupMetaData| {
            let chunks = group.columns().iter().skip(first).take(schema.num_columns()).map(mended);
            let builder = RowGroupMetaData::builder(schema.clone()).set_num_rows(group.num_rows());
            builder.set_column_metadata(chunks.collect::<Result<_, _>>()?).build()
        };
        // The offsets in an empty group may lead anywhere.
        let groups = self.metadata.row_groups().iter().filter(|group| group.num_rows() > 0).map(group);
        let groups: Vec<RowGroupMetaData> = groups.collect::<Result<_, _>>()?;
        let rows = groups.iter().map(RowGroupMetaData::num_rows).sum();
        Ok(ParquetMetaData::new(FileMetaData::new(1, rows, None, None, schema, None), groups))
    }
}

impl Decoder for File {
    fn arrays(&self, leaf: &Leaf) -> Result<Arrays<'_>, String> {
        let metadata = decode(|| self.metadata_of(leaf.root))?;
        let chunks: Option<Vec<_>> =
            metadata.row_groups().iter().map(|group| group.columns().get(leaf.nth)).collect();
        let chunks = chunks.ok_or_else(|| damaged("the column has no data"))?;
        let batch_rows = pages::check_column(&self.content, &chunks, self.allowance)?;
        let mut batches = decode(|| {
            let only = ProjectionMask::leaves(metadata.file_metadata().schema_descr(), [leaf.nth]);
            let metadata = ArrowReaderMetadata::try_new(metadata.into(), Default::default())?;
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.content.clone(), metadata);
            builder.with_projection(only).with_batch_size(batch_rows).build()
        })?;
        let mut unpacked = 0;
        let mut next = move || {
            let Some(array) = decode(|| {
                batches.next().map(|batch| batch.map(|batch| batch.column(0).clone())).transpose()
            })?
            else {
                return Ok(None);
            };
            unpacked += array.to_data().get_slice_memory_size().map_err(damaged)? as u64;
            self.allowance.check_bytes(unpacked).map(|()| Some(array))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}
