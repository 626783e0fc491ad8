//! A table of numbers, read and written with none of the product's code.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, Float64Array, RecordBatch, RecordBatchReader, downcast_integer_array};
use arrow_schema::DataType;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::file::properties::WriterProperties;
use std::fs::File;
use std::io::Write;
use std::ops::{Index, IndexMut};
use std::path::Path;
use std::sync::Arc;

/// Named columns, with NaN for null.
#[derive(Clone, Debug)]
pub struct Sheet(pub Vec<(String, Vec<f64>)>);

/// One null equals another.
impl PartialEq for Sheet {
    fn eq(&self, other: &Sheet) -> bool {
        let cells =
            |values: &[f64]| Vec::from_iter(values.iter().map(|&value| (!value.is_nan()).then_some(value)));
        let columns = |sheet: &Sheet| {
            Vec::from_iter(sheet.0.iter().map(|(name, values)| (name.clone(), cells(values))))
        };
        columns(self) == columns(other)
    }
}

fn numbers(array: &dyn Array) -> Vec<f64> {
    let values: Vec<Option<f64>> = downcast_integer_array!(
        array => array.iter().map(|value| Some(i128::from(value?) as f64)).collect(),
        DataType::Boolean => array.as_boolean().iter().map(|value| Some(u8::from(value?).into())).collect(),
        DataType::Float32 => array.as_primitive::<Float32Type>().iter().map(|value| Some(value?.into())).collect(),
        _ => array.as_primitive::<Float64Type>().iter().collect()
    );
    values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect()
}

pub fn write_parquet(path: &Path, batch: &RecordBatch, properties: WriterProperties) {
    let mut writer =
        ArrowWriter::try_new(File::create(path).unwrap(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

/// A table as an Arrow stream.
pub fn stream(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

pub const CODECS: [&str; 6] = ["gz", "zst", "bz2", "xz", "lz4", "zip"];

/// As the codec with this ending packs it.
pub fn compressed(codec: &str, bytes: &[u8]) -> Vec<u8> {
    let (mut file, level) = (Vec::new(), flate2::Compression::default());
    match codec {
        "gz" => flate2::write::GzEncoder::new(&mut file, level).write_all(bytes).unwrap(),
        "zst" => zstd::stream::copy_encode(bytes, &mut file, 1).unwrap(),
        "bz2" => {
            bzip2::write::BzEncoder::new(&mut file, bzip2::Compression::fast()).write_all(bytes).unwrap()
        }
        "xz" => {
            let writer = lzma_rust2::XzWriter::new(&mut file, lzma_rust2::XzOptions::with_preset(0));
            writer.unwrap().auto_finish().write_all(bytes).unwrap();
        }
        "lz4" => lz4_flex::frame::FrameEncoder::new(&mut file).auto_finish().write_all(bytes).unwrap(),
        _ => {
            let mut archive = rawzip::ZipArchiveWriter::new(&mut file);
            let entry = archive.new_file("hits.csv").compression_method(rawzip::CompressionMethod::DEFLATE);
            let (mut entry, options) = entry.start().unwrap();
            let mut writer = options.wrap(flate2::write::DeflateEncoder::new(&mut entry, level));
            writer.write_all(bytes).unwrap();
            let (encoder, descriptor) = writer.finish().unwrap();
            encoder.finish().unwrap();
            entry.finish(descriptor).unwrap();
            archive.finish().unwrap();
        }
    }
    file
}

impl Sheet {
    pub fn read(path: &Path) -> Sheet {
        let reader = ParquetRecordBatchReader::try_new(File::open(path).unwrap(), 1 << 16).unwrap();
        let mut sheet =
            Sheet(reader.schema().fields().iter().map(|field| (field.name().clone(), Vec::new())).collect());
        for batch in reader {
            for ((_, values), array) in sheet.0.iter_mut().zip(batch.unwrap().columns()) {
                values.extend(numbers(array));
            }
        }
        sheet
    }

    /// Every column as 64-bit floats.
    pub fn batch(&self) -> RecordBatch {
        let array = |values: &Vec<f64>| Arc::new(Float64Array::from(values.clone())) as ArrayRef;
        RecordBatch::try_from_iter(self.0.iter().map(|(name, values)| (name, array(values)))).unwrap()
    }

    pub fn write(&self, path: &Path) {
        let plain = WriterProperties::builder().set_dictionary_enabled(false);
        write_parquet(
            path,
            &self.batch(),
            plain.set_statistics_enabled(parquet::file::properties::EnabledStatistics::None).build(),
        );
    }

    /// The header and then the rows, as the cells of a text file.
    pub fn cells(&self) -> Vec<Vec<String>> {
        let row = |row: usize| self.0.iter().map(|(_, values)| values[row].to_string()).collect();
        [self.0.iter().map(|(name, _)| name.clone()).collect()]
            .into_iter()
            .chain((0..self.rows()).map(row))
            .collect()
    }

    pub fn csv(&self) -> String {
        self.cells().iter().map(|row| row.join(",") + "\n").collect()
    }

    pub fn rows(&self) -> usize {
        self.0[0].1.len()
    }

    /// These rows, in this order.
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Sheet {
        let rows: Vec<usize> = rows.into_iter().collect();
        Sheet(
            self.0
                .iter()
                .map(|(name, values)| (name.clone(), rows.iter().map(|&row| values[row]).collect()))
                .collect(),
        )
    }

    /// The rows whose value in `column` is `wanted`.
    pub fn filter(&self, column: &str, wanted: impl Fn(f64) -> bool) -> Sheet {
        let values = &self[column];
        self.select((0..self.rows()).filter(|&row| wanted(values[row])))
    }

    pub fn without(&self, columns: &[&str]) -> Sheet {
        Sheet(self.0.iter().filter(|(name, _)| !columns.contains(&name.as_str())).cloned().collect())
    }

    pub fn change(&mut self, column: &str, change: impl Fn(f64) -> f64) {
        self[column].iter_mut().for_each(|value| *value = change(*value));
    }

    /// Of a table of tracks: the input rows of one track's clusters.
    pub fn clusters_of(&self, track: usize) -> Vec<usize> {
        let columns = self.0.iter().filter(|(name, _)| name.starts_with("cluster"));
        columns.map(|(_, rows)| rows[track]).filter(|&row| row >= 0.0).map(|row| row as usize).collect()
    }

    /// Of a table of tracks: the same, with each cluster's row `n` replaced by `rows[n]`.
    pub fn renumbered(mut self, rows: &[usize]) -> Sheet {
        let columns = self.0.iter_mut().filter(|(name, _)| name.starts_with("cluster"));
        columns
            .flat_map(|(_, values)| values)
            .filter(|row| **row >= 0.0)
            .for_each(|row| *row = rows[*row as usize] as f64);
        self
    }
}

impl Index<&str> for Sheet {
    type Output = Vec<f64>;

    fn index(&self, column: &str) -> &Vec<f64> {
        &self.0.iter().find(|(name, _)| name == column).unwrap_or_else(|| panic!("no column {column}")).1
    }
}

impl IndexMut<&str> for Sheet {
    /// Adds the column, empty, if it is new.
    fn index_mut(&mut self, column: &str) -> &mut Vec<f64> {
        let place = self.0.iter().position(|(name, _)| name == column).unwrap_or(self.0.len());
        if place == self.0.len() {
            self.0.push((column.into(), Vec::new()));
        }
        &mut self.0[place].1
    }
}

/// The numbers below `count`, in an order that is fixed but has no pattern.
pub fn shuffled(count: usize) -> Vec<usize> {
    use rand::{SeedableRng, seq::SliceRandom};
    let mut order = Vec::from_iter(0..count);
    order.shuffle(&mut rand_pcg::Pcg32::seed_from_u64(7));
    order
}
