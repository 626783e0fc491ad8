// A chart's numbers as text: in its tooltip, in its table, and in the note on entries that it does not show.

const exactly = (value) => (Number.isInteger(value) ? grouped(value) : d3.format(",.5~r")(value));
const edgeText = d3.format(",.4~r");

const rangeOf = ({ name, from, to }) =>
  name ?? (to === null ? `${edgeText(from)} and more` : `${edgeText(from)} to ${edgeText(to)}`);

/** A series' value in one bin, and its 68% interval if that is not a count's or nothing. */
function valueIn({ points, outside }, bin) {
  const point = points.find(({ x }) => x === bin.x);
  if (!point) return "–";
  const isExact = outside || point.low === point.high;
  return isExact ? exactly(point.y) : `${exactly(point.y)} (${exactly(point.low)} to ${exactly(point.high)})`;
}

const headingOf = (chart, { name, style }) => name || (style === "bars" ? chart.x : chart.y).label;
const binLabelOf = ({ x, series }) => (series[0].style === "bars" ? "" : x.label);

const describeBin = (chart, series, bin) =>
  [
    [binLabelOf(chart), rangeOf(bin)].filter(Boolean).join(": "),
    ...series.map((each) => `${headingOf(chart, each)}: ${valueIn(each, bin)}`),
  ].join("\n");

const tableOfValues = (chart, { bins, series }) =>
  tableOf([
    [binLabelOf(chart), ...series.map((each) => headingOf(chart, each))],
    ...bins.map((bin) => [rangeOf(bin), ...series.map((each) => valueIn(each, bin))]),
  ]);

/** For each histogram with entries that are in no bin, a line that counts them. */
function notesOnOutside({ bins, series }) {
  const [first, last] = bins.names
    ? [bins.names[0], bins.names.at(-1)]
    : [bins.edges[0], bins.edges.at(-1)].map(edgeText);
  const histograms = series.filter((each) => each.outside);
  return histograms.flatMap(({ name, outside: { below, above, unknown } }) => {
    const parts = [
      [below, `below ${first}`],
      [above, `above ${last}`],
      [unknown, "with no value"],
    ].flatMap(([count, where]) => (count ? [`${grouped(count)} ${where}`] : []));
    return parts.length ? [`Not shown${histograms.length > 1 ? ` of ${name}` : ""}: ${parts.join(", ")}`] : [];
  });
}
