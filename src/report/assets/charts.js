// Draws a chart of `chart.rs` with Observable Plot.

const CHART = { width: 480, height: 360, left: 66, right: 18, top: 34, bottom: 48, lower: 110, barsLeft: 90 };
const LEGEND_ROW = 18;
const NOTE_ROW = 15;
const LOOKS = [
  { colour: BLUE, symbol: "circle", fill: BLUE },
  { colour: VERMILION, symbol: "square", fill: "none" },
];

/** Each bin's true ends `from` and `to`, and where its ends and centre are drawn: 0 has no place on a log axis. */
function binsOf({ bins, x }) {
  if (bins.names) return bins.names.map((name, index) => ({ name, x1: index - 0.5, x: index, x2: index + 0.5 }));
  const edges = [...bins.edges];
  const isLog = x.scale === "log";
  if (isLog && edges[0] === 0) edges[0] = edges[1] / 2;
  edges[edges.length - 1] ??= isLog ? 2 * edges.at(-2) : 2 * edges.at(-2) - edges.at(-3);
  return d3.pairs(edges).map(([x1, x2], index) => {
    const [from, to] = bins.edges.slice(index);
    return { from, to, x1, x2, x: isLog ? Math.sqrt(x1 * x2) : (x1 + x2) / 2 };
  });
}

/** The chart's series with their points, without the empty bins at either end. Null if it has nothing to say. */
function layOut(chart) {
  const all = binsOf(chart);
  const isCount = chart.series[0].style === "steps";
  const isFilled = (_, bin) => chart.series.some(({ values }) => values[bin] && (!isCount || values[bin][0] > 0));
  const hasOutside = chart.series.some(({ outside }) => outside?.below || outside?.above);
  if (!all.some(isFilled) && !hasOutside) return null;
  const isWhole = chart.bins.names || !all.some(isFilled);
  const [first, last] = isWhole ? [0, all.length - 1] : [all.findIndex(isFilled), all.findLastIndex(isFilled)];
  const series = chart.series.map((each, index) => {
    const points = each.values.flatMap((value, bin) =>
      value && bin >= first && bin <= last ? [{ ...all[bin], y: value[0], low: value[1], high: value[2] }] : [],
    );
    return { ...each, ...LOOKS[index], points };
  });
  return { bins: all.slice(first, last + 1), series };
}

/** Labels at 1, 2 and 5 in each decade, or at fewer if the axis is long. */
function logTicks([low, high]) {
  const decades = Math.log10(high / low);
  const leads = decades > 3 ? [1] : decades > 0.9 ? [1, 2, 5] : [1, 2, 3, 4, 5, 6, 8];
  const powers = d3.range(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)) + 1);
  const ticks = powers.flatMap((power) => leads.map((lead) => Number(`${lead}e${power}`)));
  return ticks.filter((tick) => tick >= low * 0.999 && tick <= high * 1.001);
}

const formatUpTo = (most) => (value) => d3.format(most >= 2e4 && Math.abs(value) >= 1 ? "~s" : "~f")(value);

function scaleOver(domain, isLog) {
  const ticks = isLog ? logTicks(domain) : d3.ticks(...domain, 6);
  return { type: isLog ? "log" : "linear", domain, ticks, text: formatUpTo(domain[1]) };
}

/** The x axis. An end that is drawn elsewhere than it is gets its true value as its label. */
function horizontalScale(chart, bins) {
  const [{ x1, from }, { x2, to }] = [bins[0], bins.at(-1)];
  const scale = scaleOver([x1, x2], chart.x.scale === "log");
  if (chart.bins.names) return { ...scale, ticks: d3.range(bins.length), text: (bin) => bins[bin].name };
  const moved = new Map([...(from === x1 ? [] : [[x1, "0"]]), ...(to === x2 ? [] : [[x2, "∞"]])]);
  const within = scale.ticks.filter(
    (tick) => (from === x1 || tick >= bins[0].x2) && (to === x2 || tick <= bins.at(-1).x1),
  );
  return {
    ...scale,
    ticks: d3.sort([...within, ...moved.keys()]),
    text: (tick) => moved.get(tick) ?? scale.text(tick),
  };
}

function verticalScale({ scale }, points) {
  const least = d3.min(points, (point) => point.low);
  if (scale === "percent") {
    const bottom = Math.max(0, 10 * Math.floor((least - 5) / 10));
    return scaleOver([bottom, 100 + 0.04 * (100 - bottom)]);
  }
  const [most, highest] = [d3.max(points, (point) => point.y), d3.max(points, (point) => point.high)];
  if (scale === "log") {
    const bottom = d3.min(points, (point) => (point.y > 0 ? point.y : NaN)) ?? 1;
    return scaleOver([0.6 * bottom, 1.5 * (highest || 1)], true);
  }
  // The long error bar of a sparse bin is cut at the frame, so that it does not flatten the rest.
  const top = most > 0 && least >= 0 ? Math.min(highest, 2 * most) : highest;
  return scaleOver([1.1 * Math.min(0, least), top > 0 ? 1.1 * top : 1]);
}

function marksOf({ style, points, colour, symbol, fill }, { type, domain: [bottom, top] }, hasWidths) {
  const held = (key) => (point) => Math.min(Math.max(point[key], bottom), top);
  const shown = points.filter((point) => type !== "log" || point.y > 0);
  const bars = Plot.ruleX(shown, { x: "x", y1: held("low"), y2: held("high"), stroke: colour });
  if (style === "curve") return Plot.line(points, { x: "x", y: "y", stroke: colour, curve: "monotone-x" });
  if (style === "steps") {
    const outline = points.flatMap((point) => [point.x1, point.x2].map((x) => [x, held("y")(point)]));
    return [
      Plot.areaY(outline, { x: "0", y1: bottom, y2: "1", fill: colour, fillOpacity: 0.12 }),
      Plot.line(outline, { stroke: colour }),
      bars,
    ];
  }
  const r = points.length > 30 ? 2.4 : 3.4;
  return [
    bars,
    hasWidths ? Plot.ruleY(shown, { y: "y", x1: "x1", x2: "x2", stroke: colour }) : null,
    Plot.dot(shown, { x: "x", y: "y", r, symbol, fill, stroke: colour, strokeWidth: 1.2 }),
  ];
}

/** Adds a framed panel from `top` to `bottom`, and the label of its y axis. */
function addPanel(svg, [top, bottom], label, { x, y, marks, marginLeft = CHART.left }) {
  const plot = Plot.plot({
    width: CHART.width,
    height: +svg.attr("height"),
    marginLeft,
    marginRight: CHART.right,
    marginTop: top,
    marginBottom: svg.attr("height") - bottom,
    x: { type: x.type, domain: x.domain, label: null },
    y: { type: y.type, domain: y.domain, label: null, padding: 0.3 },
    r: { type: "identity" },
    marks: [
      y.type === "band" ? Plot.gridX(x.ticks) : Plot.gridY(y.ticks),
      Plot.axisX(x.ticks, { text: x.text }),
      Plot.axisY(y.ticks ?? y.domain, { text: y.text }),
      Plot.frame(),
      marks,
    ],
  });
  svg
    .append("g")
    .attr("text-anchor", "middle")
    .attr("fill", INK)
    .node()
    .append(...plot.querySelectorAll(":scope > g, :scope > rect"));
  addText(svg, label, {
    transform: `translate(15,${(top + bottom) / 2}) rotate(-90)`,
    "text-anchor": "middle",
    "font-size": 14,
  });
}

/** The series that have a name, each with its place in the legend. */
function legendOf(series) {
  let [x, row] = [CHART.left + 8, 0];
  return series
    .filter((each) => each.name)
    .map((each, index) => {
      const width = 12 + 6.6 * each.name.length;
      if (index && x + width > CHART.width) [x, row] = [CHART.left + 8, row + 1];
      const entry = { ...each, x, y: CHART.top + 6 + LEGEND_ROW * row };
      x += width + 28;
      return entry;
    });
}

function addLegend(svg, legend) {
  for (const { name, style, colour, symbol, fill, x, y } of legend) {
    const shape = d3.symbol(symbol === "square" ? d3.symbolSquare : d3.symbolCircle, 40)();
    svg
      .append("path")
      .attr("transform", `translate(${x},${y})`)
      .attr("d", style === "points" ? shape : "M-8,0H8")
      .attr("stroke", colour)
      .attr("stroke-width", 1.4)
      .attr("fill", fill);
    addText(svg, name, { x: x + 12, y: y + 4 });
  }
}

/** Adds level bars, and gives the box that each bin takes. */
function addBars(svg, [top, bottom], { bins, series: [{ points }] }) {
  const text = (point) => d3.format(point.y >= 100 ? ".0f" : point.y >= 10 ? ".1f" : ".2f")(point.y);
  addPanel(svg, [top, bottom], "", {
    marginLeft: CHART.barsLeft,
    x: scaleOver([0, 1.18 * d3.max(points, (point) => point.high) || 1]),
    y: { type: "band", domain: bins.map((bin) => bin.name), text: String },
    marks: [
      Plot.barX(points, { y: "name", x: "y", fill: BLUE, fillOpacity: 0.7 }),
      Plot.ruleY(points, { y: "name", x1: "low", x2: "high" }),
      Plot.text(points, { y: "name", x: "high", text, dx: 5, textAnchor: "start" }),
    ],
  });
  const y = d3.scaleBand(d3.range(bins.length), [top, bottom]).paddingOuter(0.15);
  return bins.map((_, bin) => [CHART.barsLeft, y(bin), CHART.width - CHART.right, y(bin) + y.step()]);
}

/** The second series less the first. Both come from the same clusters, so it has no statistical error. */
function addDifference(svg, rows, x, { bins, series }) {
  const count = (side, bin) => series[side].points[bin]?.y ?? 0;
  const points = bins.map((bin, index) => ({ ...bin, y: count(1, index) - count(0, index) }));
  const reach = d3.max(points, (point) => Math.abs(point.y));
  const domain = d3.nice(-reach || -1, reach || 1, 2);
  addPanel(svg, rows, "Difference", {
    x,
    y: { domain: domain.map((end) => 1.25 * end), ticks: [domain[0], 0, domain[1]], text: formatUpTo(reach) },
    marks: [
      Plot.rect(points, { x1: "x1", x2: "x2", y1: 0, y2: "y", fill: VERMILION }),
      Plot.ruleY([0]),
      reach ? null : Plot.text(["equal in every bin"], { frameAnchor: "top-right", dx: -6, dy: 14 }),
    ],
  });
}

/** Adds the series against the bins, and gives the box that each bin takes. */
function addSeries(svg, [top, bottom], chart, layout) {
  const { bins, series } = layout;
  const points = series.flatMap((each) => each.points);
  const [x, y] = [horizontalScale(chart, bins), verticalScale(chart.y, points)];
  const marks = series.map((each) => marksOf(each, y, !chart.bins.names && !chart.difference));
  const end = chart.difference ? bottom - CHART.lower : bottom;
  addPanel(svg, [top, end], chart.y.label, { x: chart.difference ? { ...x, text: () => "" } : x, y, marks });
  if (chart.difference) addDifference(svg, [end + 8, bottom], x, layout);
  const place = (x.type === "log" ? d3.scaleLog : d3.scaleLinear)(x.domain, [CHART.left, CHART.width - CHART.right]);
  return bins.map(({ x1, x2 }) => [place(x1), top, place(x2), bottom]);
}

/** Shades the bin that is pointed at, and tells its values. */
function addTooltip(svg, boxes, describe) {
  const shade = svg.append("path").attr("class", "picked").attr("fill-opacity", 0.08);
  const unshade = () => shade.attr("d", null);
  tooltip.follow(svg, (event) => {
    const [x, y] = d3.pointer(event, svg.node());
    const bin = boxes.findIndex(([left, top, right, bottom]) => x >= left && x < right && y >= top && y < bottom);
    if (bin < 0) return tooltip.hide();
    const [left, top, right, bottom] = boxes[bin];
    tooltip.show(describe(bin), event, unshade);
    return shade.attr("d", `M${left},${top}H${right}V${bottom}H${left}Z`);
  });
}

/** A scatter plot as a figure, or null if it has no dots. */
function drawDots({ title, x, y, bins, dots }) {
  const top = d3.max(dots, ([, places]) => d3.max(places, (place) => place[1]));
  if (top === undefined) return null;
  const looks = [...LOOKS, { colour: GREEN, symbol: "circle", fill: "none" }];
  const groups = dots.map(([name, places], index) => ({ name, places, style: "points", ...looks[index] }));
  const legend = legendOf(groups);
  const svg = newSvg(CHART.width, CHART.height + 4).attr("role", "img").attr("aria-label", title);
  addPanel(svg, [legend.at(-1).y + 14, CHART.height - CHART.bottom], y.label, {
    x: scaleOver(bins.edges),
    y: scaleOver([0, 1.05 * top || 1]),
    marks: groups.map(({ places, colour, symbol, fill }) =>
      Plot.dot(places, { r: 1.2, symbol, fill, stroke: colour, strokeWidth: 0.6 }),
    ),
  });
  addText(svg, title, { x: CHART.left, y: 22, "font-size": 15, "font-weight": "bold" });
  const middle = (CHART.left + CHART.width - CHART.right) / 2;
  addText(svg, x.label, { x: middle, y: CHART.height - 10, "text-anchor": "middle", "font-size": 14 });
  addLegend(svg, legend);
  const save = saveButton(
    () => title,
    () => svg.node(),
  );
  return element("figure", {}, svg.node(), element("figcaption", {}, save));
}

/** A chart as a figure, or null if it has nothing to say. */
function drawChart(chart) {
  if (chart.dots.length) return drawDots(chart);
  const layout = layOut(chart);
  if (!layout) return null;
  const [legend, notes] = [legendOf(layout.series), notesOnOutside(chart).flatMap((note) => wrapped(note, 72))];
  const end = CHART.height + (chart.difference ? CHART.lower - 40 : 0);
  const svg = newSvg(CHART.width, end + NOTE_ROW * notes.length + 4);
  svg.attr("role", "img").attr("aria-label", chart.title);
  const rows = [legend.length ? legend.at(-1).y + 14 : CHART.top, end - CHART.bottom];
  const boxes = layout.series[0].style === "bars" ? addBars(svg, rows, layout) : addSeries(svg, rows, chart, layout);

  const middle = { x: (CHART.left + CHART.width - CHART.right) / 2, "text-anchor": "middle" };
  addText(svg, chart.title, { x: CHART.left, y: 22, "font-size": 15, "font-weight": "bold" });
  addText(svg, chart.x.label, { ...middle, y: end - 10, "font-size": 14 });
  notes.forEach((note, row) =>
    addText(svg, note, { ...middle, class: "note", y: end + 8 + NOTE_ROW * row, "font-size": 12 }),
  );
  addLegend(svg, legend);
  addTooltip(svg, boxes, (bin) => describeBin(chart, layout.series, layout.bins[bin]));

  const values = Object.assign(tableOfValues(chart, layout), { hidden: true });
  const toggle = button("Values", () => {
    values.hidden = !values.hidden;
    toggle.ariaExpanded = `${!values.hidden}`;
  });
  toggle.ariaExpanded = "false";
  const save = saveButton(
    () => chart.title,
    () => svg.node(),
  );
  return element("figure", {}, svg.node(), element("figcaption", {}, toggle, save), values);
}
