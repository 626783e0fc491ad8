//! A table with one event to a row, whose clusters are in lists, reads as the flat one does.

use crate::forms::Sample;
use crate::sheet::{Sheet, stream};
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, Int32Array, LargeListArray, ListArray, RecordBatch, StructArray};
use arrow_schema::Field;
use std::sync::Arc;

const NAMES: [&str; 5] = ["layer", "x", "y", "z", "alpha"];

/// A column's values in each of these readout frames. One that has none gets a null.
fn lists(clusters: &Sheet, name: &str, rofs: &[i32]) -> ListArray {
    let of_rof = |&rof: &i32| Some(clusters.filter("rof", |own| own == f64::from(rof))[name].clone());
    let rows = rofs.iter().map(|rof| of_rof(rof).filter(|values| !values.is_empty()));
    ListArray::from_iter_primitive::<Float64Type, _, _>(rows.map(|row| Some(row?.into_iter().map(Some))))
}

fn columns(clusters: &Sheet, rofs: &[i32]) -> Vec<(&'static str, ArrayRef)> {
    NAMES.map(|name| (name, Arc::new(lists(clusters, name, rofs)) as ArrayRef)).to_vec()
}

fn table(columns: Vec<(&str, ArrayRef)>, events: Option<&[i32]>) -> RecordBatch {
    let events = events.map(|events| ("event", Arc::new(Int32Array::from(events.to_vec())) as ArrayRef));
    RecordBatch::try_from_iter(events.into_iter().chain(columns)).unwrap()
}

#[test]
fn lists_and_structs_in_any_order_give_the_flat_tables_tracks() {
    let (sample, rofs) = (Sample::new(), [9, 0, 8, 1, 2]);
    let (clusters, events) = (&sample.clusters, Some(&rofs[..]));
    sample.same_in_both_formats(&table(columns(clusters, &rofs), events), "");

    // Without a column for it, an event's number is that of its row.
    let large = NAMES.map(|name| {
        let of_rof = |rof: f64| clusters.filter("rof", |own| own == rof)[name].clone().into_iter().map(Some);
        let rows = [0.0, 1.0, 2.0].map(|rof| Some(of_rof(rof)));
        (name, Arc::new(LargeListArray::from_iter_primitive::<Float64Type, _, _>(rows)) as ArrayRef)
    });
    sample.same_in_both_formats(&table(large.to_vec(), None), "");
    assert!(!sample.warnings().contains("one readout frame"));

    let branches = NAMES.map(|name| format!("hit_{name}"));
    let renamed =
        branches.iter().zip(columns(clusters, &rofs)).map(|(name, (_, list))| (name.as_str(), list));
    sample.same("branches", stream(&table(renamed.collect(), events)), "");

    let of_lists = Arc::new(StructArray::try_from(columns(clusters, &rofs)).unwrap()) as ArrayRef;
    sample.same_in_both_formats(&table(vec![("hits", of_lists.clone())], events), "");
    let (_, offsets, _, nulls) = lists(clusters, "x", &rofs).into_parts();
    let records = Arc::new(StructArray::from(clusters.without(&["rof"]).batch()));
    let item = Field::new_list_field(records.data_type().clone(), false);
    let of_structs = Arc::new(ListArray::new(item.into(), offsets, records, nulls));
    let both = table(vec![("truth", of_lists), ("hits", of_structs)], events);
    sample.same_in_both_formats(&both, "--columns x=hits.x");
    sample.desk.fails("reco stream -o refused", 1, &["both `truth.x` and `hits.x` could be x"]);
}

#[test]
fn rows_of_lists_are_chosen_by_event_or_by_entry_and_keep_their_flat_numbers() {
    let Sample { desk, clusters, .. } = Sample::new();
    desk.write("lists", stream(&table(columns(&clusters, &[0, 1, 2]), Some(&[0, 1, 2]))));
    let layers: String = (0..6).map(|layer| format!(" --where layer={layer}")).collect();
    let flat = desk.tracks(&format!("frame/clusters.parquet --where rof=1 {layers}"));
    assert!(flat.rows() > 0 && desk.tracks(&format!("lists --where event=1 {layers}")) == flat);
}

#[test]
fn a_fault_in_a_list_is_named_with_its_row_and_entry() {
    let Sample { desk, mut clusters, .. } = Sample::new();
    let mut uneven = columns(&clusters, &[0, 1]);
    uneven[2].1 = Arc::new(lists(&clusters, "y", &[0, 2]));
    desk.write("uneven", stream(&table(uneven, None)));
    desk.fails("reco uneven -o refused", 1, &["uneven, row 1, column y: its list has"]);
    let row = clusters.filter("rof", |rof| rof == 0.0).rows() + 4;
    for (name, problem) in [("z", ": z is 1e30"), ("layer", ", column layer: 1e30 has lost")] {
        clusters[name][row] = 1e30;
        desk.write("wrong", stream(&table(columns(&clusters, &[0, 7, 1]), None)));
        desk.fails("reco wrong -o refused", 1, &[&format!("wrong, row 2, entry 4{problem}")]);
    }
}
